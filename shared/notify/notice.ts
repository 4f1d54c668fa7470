// What the bus's events have to say to Slack and PagerDuty.
import * as z from "zod";
import type { Service } from "../fleet/notify.ts";
import { type IncidentEvent, incidentEventSchema } from "../reports/incidents/incident.ts";

const INCIDENT_TYPES = ["IncidentOpened", "IncidentResolved"] as const;
const REPAIR_TYPES = ["RepairStarted", "RepairEscalated", "RepairFinished"] as const;
export const TEST_TYPE = "NotificationTest";

/** The types of event that a service's rule passes on. */
export const typesFor = (service: Service, notifyRepairs: boolean): string[] => [
  ...INCIDENT_TYPES,
  TEST_TYPE,
  ...(service === "slack" ? ["AttentionNeeded", ...(notifyRepairs ? REPAIR_TYPES : [])] : []),
];

export const ruleNameOf = (service: Service): string => `notify-${service.toLowerCase()}`;

export const busEventSchema = z.discriminatedUnion("detail-type", [
  z.object({ "detail-type": z.enum(INCIDENT_TYPES), detail: incidentEventSchema }),
  z.object({
    "detail-type": z.enum([...REPAIR_TYPES, "AttentionNeeded"]),
    detail: z.looseObject({ text: z.string(), needsPerson: z.boolean() }),
  }),
  z.object({ "detail-type": z.literal(TEST_TYPE), detail: z.object({ version: z.literal(1), id: z.string() }) }),
]);
export type BusEvent = z.infer<typeof busEventSchema>;

export interface Notice {
  /** Notices with one key are about one thing. */
  key: string;
  /** The higher is the later. */
  sequence: number;
  kind: "opened" | "resolved" | "routine";
  text: string;
  /** Ready to paste. */
  command?: string | undefined;
  incident?: Pick<IncidentEvent, "cluster" | "name" | "severity" | "where" | "since">;
}
