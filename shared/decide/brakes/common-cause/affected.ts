import { isPlanned } from "../../../model/health/evaluator.ts";
import { suspectsIn } from "../../../model/health/faults.ts";
import { traitsOf } from "../../../model/health/traits.ts";
import { inByteOrder } from "../../../model/objects/metadata.ts";
import { isReady } from "../../../model/objects/node.ts";
import { groupBy, indexBy, mapDefined } from "../../../values/collections.ts";
import { cut } from "../../../values/cut.ts";
import { MINUTE, timeOf } from "../../../values/time.ts";
import type { ClusterView } from "../../arbiter/view.ts";
import type { Proposal } from "../../contract/proposal.ts";
import type { Target } from "../../contract/target.ts";
import { ongoingOutages } from "../outage.ts";
import type { Share } from "../setting.ts";
import { awaitsNewNode, nameOf } from "./pools.ts";

// Which pools, or whether the cluster as a whole, have so many faults that these must share a cause.
export interface Spread {
  /** Absent if it is the whole cluster. */
  pool: string | undefined;
  size: number;
  affected: Proposal[];
}

/** A new Node is not Ready for a while, and that is no fault yet. */
const STARTING_FOR = 15 * MINUTE;

const isLeftOut = (target: Target, { overlap, nodeCounts, now }: ClusterView): boolean =>
  (target.node && nodeCounts.isDownOnPurpose(target.node)) ||
  (overlap.verdictOf(target).state === "pending" &&
    (now < timeOf(target.object.metadata.creationTimestamp) + STARTING_FOR ||
      (target.symptoms ?? []).some(({ startupEnds = -Infinity }) => now < startupEnds)));

/** Each machine that has a fault or is out of service by our repair, unless something else explains that. */
export function affectedIn(view: ClusterView, covers: (target: Target) => boolean): Proposal[] {
  const { proposals, memory } = view;
  const outages = ongoingOutages(view);
  const suspectOf = suspectsIn(memory);

  function isAffected({ target, verdict, running }: Proposal): boolean {
    const { node, zone } = target;
    if (outages.some((outage) => (outage.zone ?? zone) === zone)) return false;
    if (running) return running.isOpen && !running.isPlanned;
    if (!("symptoms" in verdict) || isLeftOut(target, view)) return false;
    // An overdue symptom that does not count must not hide one that is still within its timeout.
    return [...verdict.symptoms, ...(target.symptoms ?? [])].some(
      (symptom) => !isPlanned(symptom) && !suspectOf(node, symptom),
    );
  }
  const affected = proposals.filter((each) => covers(each.target) && isAffected(each));
  // Of several checks that select a machine, the one that repairs it speaks for it.
  const rank = ({ running, next }: Proposal): number => (running ? 2 : next ? 1 : 0);
  return [
    ...indexBy(
      affected.toSorted((a, b) => rank(a) - rank(b)),
      ({ target }) => target.machine,
    ).values(),
  ];
}

export function spreadsIn(
  view: ClusterView,
  { percent, atLeast }: Share,
  covers: (target: Target) => boolean,
): Spread[] {
  const { targets, nodeCounts, snapshot, memory } = view;
  const affected = affectedIn(view, covers);
  const unsettled = indexBy(
    memory.commonCause?.pools.filter((pool) => pool.failure ?? awaitsNewNode(pool, view)) ?? [],
    ({ name }) => name,
  );
  if (affected.length < (unsettled.size > 0 ? 1 : 2)) return [];
  // Until a trial is seen to work, the rest stay held however few they are.
  function isStillHeld({ target, running }: Proposal): boolean {
    const pool = unsettled.get(target.pool);
    if (!pool || running?.state === "given-up") return false;
    return pool.failure !== undefined || nameOf(target) !== pool.terminated?.node;
  }
  const isMany = (count: number, size: number): boolean => count >= atLeast && count * 100 > percent * size;
  const isBroken = ({ size, affected: own }: Spread): boolean =>
    isMany(own.length, size) || own.length === Math.max(size, 2);

  const counted = targets.filter((each) => covers(each) && !isLeftOut(each, view));
  const members = groupBy([...counted, ...affected.map(({ target }) => target)], ({ pool }) => pool);
  const pools = [...groupBy(affected, ({ target }) => target.pool)]
    .map(([pool, own]) => {
      const machines = new Set(members.get(pool)?.map(({ machine }) => machine));
      return { pool, size: machines.size + (snapshot.quiet?.byPool.get(pool) ?? 0), affected: own };
    })
    .filter((pool) => isBroken(pool) || pool.affected.some(isStillHeld))
    .sort((a, b) => b.affected.length - a.affected.length || inByteOrder(a.pool, b.pool));

  // One broken pool is no reason to hold a lone fault beside it.
  const worst = pools.find(isBroken);
  // The cluster's count leaves out a node that our repair is removing.
  const isRemoved = ({ node }: Target): boolean => !node || (!isReady(node) && nodeCounts.isDownOnPurpose(node));
  const size = nodeCounts.all.size + affected.filter(({ target }) => isRemoved(target)).length;
  const isClusterWide = isMany(affected.length, size) && affected.length - (worst?.affected.length ?? 0) >= atLeast;
  return isClusterWide ? [{ pool: undefined, size, affected }] : pools;
}

const reasonOf = ({ verdict }: Proposal): string | undefined => {
  const { type, status, reason } = ("symptoms" in verdict && verdict.symptoms[0].condition) || {};
  return type && cut(`${type}=${status}${reason ? ` (${reason})` : ""}`, 200);
};

/** What the affected nodes all have, and no healthy node does. */
export function sharedTraits({ affected, pool: named }: Spread, { targets, overlap }: ClusterView): string[] {
  const traitsWithPool = ({ node, pool }: Target): Record<string, string | undefined> => ({
    pool: named === undefined ? pool : undefined,
    ...(node && traitsOf(node)),
  });
  const present = affected.filter(({ target }) => target.node);
  const machines = new Set(present.map(({ target }) => target.machine));
  const healthy = targets
    .filter((each) => !machines.has(each.machine) && overlap.verdictOf(each).state === "healthy")
    .map(traitsWithPool);
  const all = present.map(({ target }) => traitsWithPool(target));
  const traits = Object.entries(all[0] ?? {}).filter(
    ([name, value]) =>
      value && all.every((each) => each[name] === value) && !healthy.some((each) => each[name] === value),
  );
  const [reason, another] = new Set(mapDefined(present, reasonOf));
  return [...traits.map(([name, value = ""]) => `${name} ${cut(value, 100)}`), ...(reason && !another ? [reason] : [])];
}
