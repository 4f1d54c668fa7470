import { type Fleet, sweepMinutes } from "../fleet/fleet.ts";
import { servicesIn } from "../fleet/notify.ts";
import { dashboardBody } from "./dashboard.ts";
import { type NotifySettings, notifySettings } from "./notifications.ts";
import { type StackRights, stackRights } from "./stack-rights.ts";

/** What `serverless.yml` reads as `custom.fleet`. */
export interface StackSettings extends StackRights {
  sweepRate: string;
  /** In seconds: long enough to hold a sweep. */
  alarmPeriod: number;
  dashboard: string;
  vpc: Fleet["vpc"];
  notify: NotifySettings;
}

export function stackSettings(fleet: Fleet, secretPrefix?: string): StackSettings {
  if (fleet.clusters.length === 0) throw new Error("The fleet file lists no clusters, so there is nothing to deploy.");
  const minutes = sweepMinutes(fleet);
  const alarmPeriod = 60 * Math.max(5, minutes);
  return {
    sweepRate: `rate(${minutes} ${minutes === 1 ? "minute" : "minutes"})`,
    alarmPeriod,
    dashboard: dashboardBody(
      alarmPeriod,
      servicesIn(fleet.notify).map(({ service }) => service),
    ),
    notify: notifySettings(fleet),
    vpc: fleet.vpc,
    ...stackRights(fleet, secretPrefix),
  };
}
