import { isPlanned, type Verdict } from "../../../model/health/evaluator.ts";
import { groupBy, indexBy, mapDefined } from "../../../values/collections.ts";
import { timeOf } from "../../../values/time.ts";
import { controlsOf } from "../../arbiter/controls.ts";
import type { ClusterView } from "../../arbiter/view.ts";
import type { Proposal } from "../../contract/proposal.ts";
import { isInPool, type Target } from "../../contract/target.ts";
import type { AffectedPool } from "../../memory/schema.ts";

// Since when each pool has been affected, and whether repair has been seen to work there.

export const nameOf = ({ nodeName, machine }: Target): string => nodeName ?? machine;
const bornAt = ({ object }: Target): number => timeOf(object.metadata.creationTimestamp);

/** An order or a scheduled event makes a node unhealthy too, but is no fault. */
export const hasOverdueFault = (verdict: Verdict): boolean =>
  verdict.state === "unhealthy" && !verdict.symptoms.every(isPlanned);

function failureAmong(affected: Proposal[], { since, releasedAt = -Infinity }: AffectedPool): string | undefined {
  return mapDefined(affected, ({ target, verdict, running }) => {
    if (running?.state === "given-up" && (running.destroyedAt ?? running.since) > releasedAt)
      return `the repair of ${nameOf(target)} failed`;
    const isNew = bornAt(target) > Math.max(since, releasedAt);
    return isNew && hasOverdueFault(verdict) ? `the new node ${nameOf(target)} is unhealthy too` : undefined;
  })[0];
}

function lastTerminated(own: Proposal[], { terminated, releasedAt = -Infinity }: AffectedPool): typeof terminated {
  const seen = mapDefined(own, ({ target, running }) =>
    running?.destroyedAt && running.destroyedAt > releasedAt
      ? { node: nameOf(target), since: running.since }
      : undefined,
  );
  return [...(terminated ? [terminated] : []), ...seen].sort((a, b) => b.since - a.since)[0];
}

/** Only a healthy new node shows that a termination helped. Karpenter's repairs end without waiting for one. */
export function awaitsNewNode({ name, terminated }: AffectedPool, { targets, overlap }: ClusterView): boolean {
  if (!terminated) return false;
  // The node itself may recover, if its termination was lost.
  const isProof = (target: Target): boolean => bornAt(target) >= terminated.since || nameOf(target) === terminated.node;
  return !targets.some((each) => each.pool === name && isProof(each) && overlap.verdictOf(each).state === "healthy");
}

/** A failure holds every pool that shares the cause. Releasing a pool lets its trials begin afresh. */
export function poolsOf(affected: Proposal[], view: ClusterView): AffectedPool[] {
  const { memory, snapshot, now } = view;
  const known = indexBy(memory.commonCause?.pools ?? [], ({ name }) => name);
  const releases = controlsOf("release", snapshot);
  const byPool = [...groupBy(affected, ({ target }) => target.pool)];
  const [earlier] = mapDefined(byPool, ([name]) => known.get(name)?.failure);
  return byPool.map(([name, own]) => {
    const before = known.get(name) ?? { name, since: now, failure: earlier };
    const times = mapDefined(releases, ({ scope: { pool }, at }) =>
      pool !== undefined && own.some(({ target }) => isInPool(pool, target)) ? at : undefined,
    );
    const releasedAt = Math.max(...times);
    const kept = releasedAt > (before.releasedAt ?? -Infinity) ? { name, since: before.since, releasedAt } : before;
    const pool = { ...kept, terminated: lastTerminated(own, kept) };
    return {
      ...pool,
      failure: pool.failure ?? failureAmong(affected, pool),
      terminated: awaitsNewNode(pool, view) ? pool.terminated : undefined,
    };
  });
}
