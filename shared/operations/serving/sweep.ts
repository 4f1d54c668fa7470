import type { Fleet } from "../../fleet/fleet.ts";
import { someOf } from "../../values/text.ts";
import type { Log } from "../../pass/log.ts";
import { promptFor } from "../../pass/prompt.ts";
import { membersOf, updateRoster } from "../../store/roster.ts";
import type { Store } from "../../store/store.ts";
import type { Bus } from "../../aws/bus.ts";
import { measureFleet } from "../../aws/lambda/metrics.ts";

/** The prompts go first, and need no table. A sweep that fails publishes no metric, which is itself the alarm. */
export async function sweep(fleet: Fleet, bus: Bus, store: Store, log: Log): Promise<void> {
  const now = Date.now();
  await bus.prompt(fleet.clusters.map(({ name }) => promptFor(name, now)));
  const members = membersOf(await updateRoster(store, fleet, now), await store.clusters(), now);
  measureFleet(members);
  const unseen = members.filter(({ isUnseen }) => isUnseen).map(({ cluster }) => cluster);
  if (unseen.length > 0) log.warn("clusters are unseen", { unseen: someOf(unseen, 50) });
}
