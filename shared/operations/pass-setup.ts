import { brakeSettings, NO_BRAKES } from "../arbiter/brakes/list.ts";
import type { StackLocation } from "../aws/stack.ts";
import type { Fleet, Mode } from "../fleet/fleet.ts";
import { findCluster, settingsOf } from "../fleet/lookup.ts";
import type { Settings } from "../planner/plan.ts";
import { memberOf } from "../read/members.ts";
import { MemoryStore } from "../store/memory-store.ts";
import type { Store } from "../store/store.ts";
import { MINUTE } from "../values/time.ts";
import { clusterNamed, UsageError } from "./usage-error.ts";

export interface PassOptions {
  brakes: boolean;
  fleet?: string;
  cluster?: string;
  stage?: string;
  region?: string;
}

/** What a pass needs when it runs outside the deployed stack. */
export interface PassSetup {
  store: Store;
  settingsFor(this: void, cluster: string): Settings;
}

async function fleetOf({ fleet: file, cluster }: PassOptions): Promise<Fleet | undefined> {
  if (file === undefined) return undefined;
  const fleet = await (await import("../files/fleet-file.ts")).loadFleet(file);
  if (cluster !== undefined) memberOf(fleet, cluster, file);
  return fleet;
}

/** Under a mistyped name a pass would see none of the cluster's stops. */
async function deployedStore(place: StackLocation, cluster: string, fleet: Fleet | undefined): Promise<Store> {
  const { openStore } = await import("./deployed-store.ts");
  const store = await openStore(place);
  if (!fleet) clusterNamed(cluster, await store.clusters());
  return store;
}

export async function setUpPass(options: PassOptions, mode: Mode): Promise<PassSetup> {
  const { stage, region, cluster } = options;
  if (stage !== undefined && cluster === undefined)
    throw new UsageError("--stage needs --cluster, the name that its stops and budget are kept under");
  if (stage === undefined && region !== undefined) throw new UsageError("--region needs --stage");
  const fleet = await fleetOf(options);
  return {
    store:
      stage === undefined || cluster === undefined
        ? new MemoryStore()
        : await deployedStore({ stage, region }, cluster, fleet),
    settingsFor(name) {
      const member =
        fleet && cluster !== undefined ? (findCluster(fleet, name) ?? findCluster(fleet, cluster)) : undefined;
      const settings = fleet ? settingsOf(fleet, member) : { sweep: MINUTE, brakes: brakeSettings() };
      return { ...settings, mode, brakes: options.brakes ? settings.brakes : NO_BRAKES };
    },
  };
}
