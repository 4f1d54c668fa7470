import { didYouMean } from "../shared/parsing/issues.ts";
import { span, timestamp } from "../shared/values/time.ts";
import { type Entry, historyOf, isAbout, WHOLE_FLEET } from "../shared/operations/history.ts";
import type { ClusterRecord, Store } from "../shared/store/store.ts";
import { pastMoment } from "./flags.ts";
import { eachCluster } from "./progress.ts";
import { openStore, recordOf, type StackFlags } from "./stack.ts";
import { renderTable } from "./table.ts";
import { EXIT, plain, print, printJson, UsageError } from "./terminal.ts";

export interface HistoryFlags extends StackFlags {
  node?: string;
  since: string;
  until?: string;
}

export async function readHistory(store: Store, records: ClusterRecord[], from: number): Promise<Entry[]> {
  const entries = await eachCluster(records, ({ cluster, state }) => historyOf(store, cluster, state, from));
  return [...entries.flat(), ...(await historyOf(store, WHOLE_FLEET, undefined, from))].sort(
    (a, b) => a.since - b.since,
  );
}

export const outlineEntry = ({ since, until, ...rest }: Entry): object => ({
  ...rest,
  since: timestamp(since),
  until: until && timestamp(until),
  seconds: Math.round(Math.max(0, (until ?? Date.now()) - since) / 1000),
});

export function describeEntry({ type, name, would, action, isGivenUp }: Entry): string {
  if (type === "stop") return "stop";
  if (type === "hold") return `${would ? "would hold" : "hold"}: ${name}`;
  return `${would ? "would repair" : "repair"}: ${action}${isGivenUp ? ", given up" : ""}`;
}

export const ENTRY_HEAD = ["BEGAN", "LASTED", "CLUSTER", "TARGET", "WHAT", "ENDED", "REASON"];

export function entryCells(entry: Entry): string[] {
  const { since, until, cluster, target = "", result, reason } = entry;
  return [
    timestamp(since),
    span((until ?? Date.now()) - since),
    cluster,
    target,
    describeEntry(entry),
    result ?? "goes on",
    reason,
  ].map(plain);
}

export async function historyCommand(cluster: string | undefined, flags: HistoryFlags): Promise<number> {
  const { node } = flags;
  const from = pastMoment("--since", flags.since);
  const to = flags.until === undefined ? Infinity : pastMoment("--until", flags.until);
  if (to < from) throw new UsageError(`--until is before --since, which is ${flags.since}`);
  const store = await openStore(flags);
  const all = await store.clusters();
  const records =
    cluster === undefined
      ? all
      : [recordOf(cluster, all), ...all.filter((each) => each.cluster.startsWith(`${cluster}/`))];
  const found = (await readHistory(store, records, from)).filter(({ since }) => since <= to);
  const entries = found.filter((entry) => node === undefined || isAbout(entry, node));

  if (flags.output === "json") printJson({ version: 1, entries: entries.map(outlineEntry) });
  else if (entries.length > 0) print(renderTable(ENTRY_HEAD, entries.map(entryCells)));
  else {
    const hint = node === undefined ? "" : ` of ${node}`;
    const guess =
      node === undefined
        ? ""
        : didYouMean(
            node,
            found.flatMap((entry) => entry.node ?? []),
          );
    print([plain(`No repair or hold${hint} since ${timestamp(from)}${guess || "."}`)]);
  }
  return EXIT.ok;
}
