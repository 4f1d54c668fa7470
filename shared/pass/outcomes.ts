import { changesSince } from "../reports/changes.ts";
import { outcomesOf } from "../reports/outcomes.ts";
import type { ClusterState } from "../store/store.ts";
import { messageOf } from "../values/text.ts";
import type { PassResult } from "./pass.ts";
import type { Services } from "./services.ts";

/** Records and publishes what a pass has changed. If that fails the state stays behind, and the next pass tries again. */
export async function tellChanges(
  state: ClusterState,
  { cluster, plan, memory, now }: PassResult,
  { fleet, store, publish, log }: Pick<Services, "fleet" | "store" | "publish" | "log">,
): Promise<ClusterState> {
  const { open, changes } = changesSince(state.episodes ?? [], plan, memory, now);
  const ended = changes
    .map(({ episode }) => episode)
    .filter(({ type, until }) => until && (type === "repair" || type === "hold"));
  try {
    await store.record(cluster, ended, now);
    await publish(outcomesOf(cluster, changes, fleet.notifyRepairs, now));
    return { ...state, episodes: open, recordedAt: ended.length > 0 ? now : state.recordedAt };
  } catch (error) {
    log.error("outcomes wait for the next pass", { cluster, failure: messageOf(error) });
    return state;
  }
}
