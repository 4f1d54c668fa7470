import { indexBy } from "../values/collections.ts";
import { type Episode, keyOf } from "../reports/episodes.ts";
import { type ClusterRecord, HISTORY_KEPT_FOR, type Store } from "../store/store.ts";

export type Entry = Episode & { cluster: string };

/** The name under which stops of the whole fleet are recorded. No cluster can have it. */
export const WHOLE_FLEET = "*";

/** The repairs, holds and ended stops that lasted into the time from `from` on, oldest first. */
export async function historyOf(
  store: Store,
  cluster: string,
  state: ClusterRecord["state"] | undefined,
  from: number,
): Promise<Entry[]> {
  // The table may take days to remove what has expired.
  const ended = await store.history(cluster, Math.max(from, Date.now() - HISTORY_KEPT_FOR));
  const open = state?.episodes?.filter(({ type }) => type === "repair" || type === "hold") ?? [];
  // A pass that was killed after recording an end records it again.
  const once = indexBy([...open, ...ended.toReversed()], (episode) => `${keyOf(episode)} ${episode.since}`);
  return [...once.values()].map((episode) => ({ cluster, ...episode })).sort((a, b) => a.since - b.since);
}

export const isAbout = ({ node, target }: Episode, name: string): boolean =>
  node === name || target === `Machine ${name}`;
