import { settingsOf } from "../../fleet/lookup.ts";
import type { Attempt } from "../../parsing/parse.ts";
import { plan, type Plan } from "../../planner/plan.ts";
import { destinationOf, type FleetAccess, memberOf } from "../../read/members.ts";
import { readSnapshot, type ReadResult } from "../../read/snapshot.ts";
import type { Control } from "../../snapshot/controls.ts";
import { recall } from "../../store/recall.ts";
import { readControls } from "../../store/stops-and-budgets.ts";
import type { Store } from "../../store/store.ts";
import { noMemory } from "../../planner/memory.ts";

/** What a pass would decide now. With an `order`, as if that had been stored too. */
export async function planNow(
  cluster: string,
  access: FleetAccess,
  store: Store,
  order?: Control,
): Promise<ReadResult & { plan: Plan }> {
  const [member, now] = [memberOf(access.fleet, cluster), Date.now()];
  // Of two orders for one node, the later counts.
  const withOrder = (controls: Attempt<Control>): Attempt<Control> =>
    order && controls.items ? { items: [...controls.items, order] } : controls;
  const reading = await readSnapshot(
    {
      ...destinationOf(member, access.open),
      recall: async () => ({
        controls: readControls(store).then(withOrder),
        memory: (await store.cluster(cluster))?.memory ?? noMemory(),
      }),
    },
    () => {},
  );
  const { snapshot: recalled, memory } = await recall(reading.snapshot, store);
  const snapshot = { ...recalled, controls: withOrder(recalled.controls) };
  const settings = { ...settingsOf(access.fleet, member), stack: access.stack };
  return { ...reading, snapshot, plan: plan(snapshot, memory, settings, now) };
}
