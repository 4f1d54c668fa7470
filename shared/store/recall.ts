import type { Snapshot } from "../snapshot/snapshot.ts";
import { type Memory, noMemory } from "../planner/memory.ts";
import { readControls, readLedgers } from "./limits.ts";
import type { Store } from "./store.ts";

/** What a pass would know beyond the cluster, for a plan that writes nothing to the store. */
export async function recall(snapshot: Snapshot, store: Store): Promise<{ snapshot: Snapshot; memory: Memory }> {
  const { name } = snapshot;
  const [controls, ledgers, state] = await Promise.all([
    readControls(store),
    readLedgers(store, name),
    store.cluster(name),
  ]);
  return {
    snapshot: { ...snapshot, guards: { ...snapshot.guards, controls, ledgers } },
    memory: state?.memory ?? noMemory(),
  };
}
