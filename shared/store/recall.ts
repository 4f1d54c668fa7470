// What a pass would know beyond the cluster, for a plan that writes nothing to the store.
import { type Memory, noMemory } from "../planner/memory.ts";
import type { Destination } from "../read/snapshot.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { readControls, readLedgers } from "./stops-and-budgets.ts";
import type { Store } from "./store.ts";

export async function recall(snapshot: Snapshot, store: Store): Promise<{ snapshot: Snapshot; memory: Memory }> {
  const { name } = snapshot;
  const [controls, ledgers, state] = await Promise.all([
    readControls(store),
    readLedgers(store, name),
    store.cluster(name),
  ]);
  return { snapshot: { ...snapshot, controls, ledgers }, memory: state?.memory ?? noMemory() };
}

export const withKnownChecks = (destination: Destination, store: Store): Destination => ({
  ...destination,
  knownChecks: async (name) => (await store.cluster(name))?.memory.checks ?? [],
});
