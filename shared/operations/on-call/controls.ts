// `stop`, `resume` and `release-hold`. They write to the table alone, so they work while a cluster is unreachable.
import type { StackLocation } from "../../aws/stack.ts";
import type { TableStore } from "../../aws/table/store.ts";
import { workloadIn } from "../../fleet/lookup.ts";
import { describeRef } from "../../objects/metadata.ts";
import type { Episode } from "../../reports/episodes.ts";
import { type Fault, isHandedOn } from "../../reports/summary.ts";
import {
  type Control,
  controlKey,
  coversCluster,
  describeMaker,
  describeScope,
  isInForce,
  type Scope,
} from "../../snapshot/controls.ts";
import { type ClusterRecord, WHOLE_FLEET } from "../../store/store.ts";
import { plain } from "../../values/text.ts";
import { timestamp } from "../../values/time.ts";
import { openStore } from "../deployed-store.ts";
import { clusterNamed, unknownName } from "../usage-error.ts";

export type Warn = (message: string) => void;

export const describeExpiry = ({ until }: Control): string =>
  `until ${until === undefined ? "resumed" : timestamp(until)}`;
export const describeStop = (stop: Control): string =>
  plain(`${describeScope(stop.scope)} is stopped ${describeExpiry(stop)}${describeMaker(stop)}: ${stop.reason}`);

export const stopsInForce = (controls: Control[]): Control[] =>
  controls.filter((control) => control.action === "stop" && isInForce(control, Date.now()));

/** The summary has no instance ids, but the open repairs and holds do. */
function isNamed({ name, node }: Fault, given: string, { episodes = [] }: ClusterRecord["state"]): boolean {
  const names = [given, ...episodes.flatMap((episode) => (episode.instance === given && episode.node) || [])];
  return names.some((each) => each === name || each === node);
}

/** A slip in a name would leave a person believing that repairs have stopped. */
function checkNames({ cluster, check, node, zone }: Scope, records: ClusterRecord[], warn: Warn): void {
  const state = cluster === undefined ? undefined : clusterNamed(cluster, records).state;
  if (!state?.summary) return;
  const { summary } = state;
  const [checks, zones] = [summary.checks.map(({ name }) => name), summary.zones.map(({ name }) => name)];
  if (check !== undefined && !checks.includes(check)) throw unknownName("check", check, checks);
  if (zone !== undefined && !zones.includes(zone)) throw unknownName("zone", zone, zones);
  if (node !== undefined && !summary.faults.some((fault) => isNamed(fault, node, state)))
    warn(`note: the last pass saw no fault on ${node}; check the name`);
}

/** Stores a stop, or the release of a hold. */
export async function placeControl(control: Control, place: StackLocation, warn: Warn): Promise<TableStore> {
  const store = await openStore(place);
  // A stop of the fleet has no name to check, so a cluster's unreadable record must not stand in its way.
  if (control.scope.cluster !== undefined) checkNames(control.scope, await store.clusters(), warn);
  await store.putControl(control);
  return store;
}

function runningUnder({ check, node }: Scope, { cluster, state }: ClusterRecord): Fault[] {
  const { summary } = state;
  // A check is cluster-scoped, or lives in its Cluster's namespace.
  const stopped = summary?.checks
    .filter(({ name }) => name === check)
    .flatMap(({ kind, name }) =>
      [undefined, workloadIn(cluster)?.namespace].map((namespace) =>
        describeRef({ apiVersion: "", kind, namespace, name }),
      ),
    );
  return (summary?.faults ?? [])
    .filter((fault) => isHandedOn(fault) && (check === undefined || stopped?.includes(fault.check)))
    .filter((fault) => node === undefined || isNamed(fault, node, state));
}

/** Answers with the repairs that already run, which a stop does not withdraw. */
export async function stopRepairs(
  stop: Control,
  place: StackLocation,
  warn: Warn,
): Promise<(Fault & { cluster: string })[]> {
  const records = await (await placeControl(stop, place, warn)).clustersOrThrow().catch((cause: unknown) => {
    throw new Error(`${describeStop(stop)}; but the running repairs cannot be listed`, { cause });
  });
  return records
    .filter(({ cluster }) => coversCluster(stop.scope, cluster))
    .flatMap((record) => runningUnder(stop.scope, record).map((fault) => ({ cluster: record.cluster, ...fault })));
}

/** Ends the stop of this very scope, if there is one. The others stay in force. */
export async function resumeRepairs(
  scope: Scope,
  reason: string | undefined,
  place: StackLocation,
): Promise<{ own: Control | undefined; others: Control[] }> {
  const store = await openStore(place);
  const stops = stopsInForce(await store.controls());
  const own = stops.find((stop) => controlKey(stop) === controlKey({ action: "stop", scope }));
  if (own) {
    await store.removeControl(own);
    const [until, result] = [Date.now(), `resumed${reason ? `: ${reason}` : ""}`];
    const about = { target: describeScope(scope), node: scope.node, would: false, needsPerson: false };
    const episode: Episode = { type: "stop", ...about, reason: own.reason, since: own.at, until, by: own.by, result };
    await store.record(scope.cluster ?? WHOLE_FLEET, [episode], until);
  }
  return { own, others: stops.filter((stop) => stop !== own) };
}
