import type { StackPlace } from "../shared/aws/stack.ts";
import { brakeSettings, NO_BRAKES } from "../shared/arbiter/brakes/settings.ts";
import type { Fleet, Mode } from "../shared/fleet/fleet.ts";
import { findCluster, settingsOf } from "../shared/fleet/lookup.ts";
import { didYouMean } from "../shared/parsing/issues.ts";
import { MINUTE } from "../shared/values/time.ts";
import { MemoryStore } from "../shared/store/memory-store.ts";
import type { Store } from "../shared/store/store.ts";
import type { Settings } from "../shared/planner/plan.ts";
import { UsageError } from "./terminal.ts";

export interface FleetFlags {
  brakes: boolean;
  fleet?: string;
  cluster?: string;
  stage?: string;
  region?: string;
}

/** What a pass has around it when the command makes it. */
export interface Surroundings {
  store: Store;
  settingsFor(this: void, cluster: string): Settings;
}

async function fleetOf({ fleet: file, cluster }: FleetFlags): Promise<Fleet | undefined> {
  if (file === undefined) return undefined;
  const fleet = await (await import("../shared/files/fleet-file.ts")).loadFleet(file);
  if (cluster === undefined || findCluster(fleet, cluster)) return fleet;
  throw new UsageError(
    `${file} has no cluster "${cluster}"${didYouMean(
      cluster,
      fleet.clusters.map(({ name }) => name),
    )}`,
  );
}

/** Under a mistyped name a pass would see none of the cluster's stops. */
async function deployedStore(place: StackPlace, cluster: string, fleet: Fleet | undefined): Promise<Store> {
  const { openStore, recordOf } = await import("./stack.ts");
  const store = await openStore(place);
  if (!fleet) recordOf(cluster, await store.clusters());
  return store;
}

export async function surroundingsOf(flags: FleetFlags, mode: Mode): Promise<Surroundings> {
  const { stage, region, cluster } = flags;
  if (stage !== undefined && cluster === undefined)
    throw new UsageError("--stage needs --cluster, the name that its stops and budget are kept under");
  if (stage === undefined && region !== undefined) throw new UsageError("--region needs --stage");
  const fleet = await fleetOf(flags);
  return {
    store:
      stage === undefined || cluster === undefined
        ? new MemoryStore()
        : await deployedStore({ stage, region }, cluster, fleet),
    settingsFor(name) {
      const member =
        fleet && cluster !== undefined ? (findCluster(fleet, name) ?? findCluster(fleet, cluster)) : undefined;
      const settings = fleet ? settingsOf(fleet, member) : { sweep: MINUTE, brakes: brakeSettings() };
      return { ...settings, mode, brakes: flags.brakes ? settings.brakes : NO_BRAKES };
    },
  };
}
