import { z } from "zod";
import { isPlanned } from "../../../model/health/evaluator.ts";
import { inByteOrder } from "../../../model/objects/metadata.ts";
import { isReady } from "../../../model/objects/node.ts";
import { lazy } from "../../../values/lazy.ts";
import { someOf } from "../../../values/text.ts";
import { DAY, HOUR } from "../../../values/time.ts";
import type { ClusterView } from "../../arbiter/view.ts";
import { hasSlot, type Proposal } from "../../contract/proposal.ts";
import type { AffectedPool } from "../../memory/schema.ts";
import { COMMON_CAUSE, latestOnset, SHARED_EVERY } from "../../memory/sightings.ts";
import {
  clear,
  coversCheck,
  releaseHoldHint,
  SWITCHED_OFF,
  type Brake,
  type PreparedBrake,
  type Reading,
} from "../brake.ts";
import { ongoingOutages } from "../outage.ts";
import { LARGEST_BUDGET, setting, shareSchema, whole } from "../setting.ts";
import { affectedIn, sharedTraits, spreadsIn, type Spread } from "./affected.ts";
import { hasOverdueFault, nameOf, poolsOf } from "./pools.ts";

// Faults that share a cause may not be cured by any repair. So one node is tried, and a person is paged.
const limit = setting(
  "commonCause",
  shareSchema.extend({ clusters: whole(2, LARGEST_BUDGET).optional(), everyCheck: z.boolean().optional() }),
  { percent: 20, atLeast: 3, clusters: 3, everyCheck: false },
  "Applies when over `percent` of a pool or cluster, and at least `atLeast` nodes, have a fault or are under repair. Once that is so in `clusters` clusters, the trials are held too. It applies only to policies, unless `everyCheck` is `true`.",
);

/** A pool that has been broken for days says nothing of one that breaks now. */
const TOGETHER_WITHIN = DAY;

/** A cluster that has paged this lately speaks for the fleet if the fault spreads, so that no new page is needed. */
const SPEAKS_FOR = HOUR;

function otherClustersWith(since: number, { snapshot, sweep, now }: ClusterView): { cluster: string; began: number }[] {
  return (snapshot.fleetFaults?.items ?? []).flatMap(({ cluster, faults }) => {
    const [began = -Infinity, seenAt = -Infinity] = faults[COMMON_CAUSE] ?? [];
    const isCurrent = now < seenAt + 2 * SHARED_EVERY + 3 * sweep && Math.abs(began - since) < TOGETHER_WITHIN;
    return isCurrent && cluster !== snapshot.name ? { cluster, began } : [];
  });
}

const arePoolsUnread = (view: ClusterView): boolean =>
  affectedIn(view, ({ isPoolUnread }) => isPoolUnread === true).length >= 2;

/** An outage, or a group that cannot be read, hides a common cause but does not end it. */
function hiddenPools(view: ClusterView, seen: AffectedPool[]): AffectedPool[] {
  const unseen = view.memory.commonCause?.pools.filter(({ name }) => !seen.some((each) => each.name === name)) ?? [];
  return unseen.length > 0 && (arePoolsUnread(view) || ongoingOutages(view).length > 0) ? unseen : [];
}

function withoutSpread(view: ClusterView): Omit<PreparedBrake, "read"> {
  const pools = hiddenPools(view, []);
  const unread = pools.length > 0 && arePoolsUnread(view) ? view.memory.commonCause : undefined;
  return {
    warnings: unread?.warning ? [{ reason: COMMON_CAUSE, text: unread.warning }] : [],
    remember: () => ({ commonCause: unread ?? (pools.length > 0 ? { pools } : undefined) }),
  };
}

/** The repair that may go on: one that awaits the result of a call, or else the oldest that wants to go on. */
function trialAmong(affected: Proposal[], now: number): Proposal | undefined {
  const running = affected
    .filter((each) => hasSlot(each, now) || (each.running?.state === "running" && each.running.destroyedAt))
    .sort(
      (a, b) => (a.running?.since ?? 0) - (b.running?.since ?? 0) || inByteOrder(a.target.machine, b.target.machine),
    );
  const isDown = ({ target }: Proposal): boolean => !isReady(target.node);
  return running.find((each) => !each.next && (isDown(each) || each.running?.destroyedAt)) ?? running.find(isDown);
}

function describe(spread: Spread, view: ClusterView): string {
  const { pool, size, affected } = spread;
  const traits = sharedTraits(spread, view);
  const where = pool === undefined ? "the cluster" : `pool ${pool}`;
  const shared = traits.length > 0 ? `; they have in common, unlike the healthy nodes: ${traits.join(", ")}` : "";
  return `${affected.length} of ${size} nodes of ${where} have a fault or are under repair${shared}`;
}

const noNewNodeIn = ({ name, terminated }: AffectedPool): string =>
  `pool ${name} has no healthy new node in place of ${terminated?.node}`;

function prepare(view: ClusterView): PreparedBrake | undefined {
  const { settings, snapshot, memory, now } = view;
  const written = limit.in(settings);
  const spreads = written ? spreadsIn(view, written, (target) => coversCheck(written, target)) : [];
  const isCovered = ({ target }: Proposal): boolean => written !== undefined && coversCheck(written, target);
  const notApplying = (proposal: Proposal): Reading =>
    !written
      ? SWITCHED_OFF
      : clear(
          isCovered(proposal)
            ? `it is not one of many faults; the threshold is over ${written.percent}% of a pool or cluster and at least ${written.atLeast} nodes, or a whole pool`
            : "does not apply: commonCause.everyCheck is not set",
        );
  if (!written) return { read: notApplying, remember: () => ({ commonCause: undefined }) };
  if (spreads.length === 0) return { read: notApplying, ...withoutSpread(view) };

  const affected = spreads.flatMap((spread) => spread.affected);
  const described = spreads.map((spread) => ({
    ...spread,
    pools: poolsOf(spread.affected, view),
    why: lazy(() => describe(spread, view)),
  }));
  const pools = described.flatMap((spread) => spread.pools);
  const failed = pools.filter(({ failure }) => failure);
  const since = latestOnset(pools);
  const others = otherClustersWith(since, view);
  // Other clusters learn of faults that are still within their timeout, but nobody is paged for those.
  const isDue = affected.some(({ verdict, running }) => running ?? hasOverdueFault(verdict));
  const isFleetWide = others.length + 1 >= written.clusters;
  const byMachine = new Map(
    described.flatMap((spread) => spread.affected.map(({ target }) => [target.machine, spread])),
  );
  // A planned repair does not count, but its replacement would be as much in doubt.
  const spreadOf = ({ target, verdict }: Proposal): (typeof described)[number] | undefined =>
    byMachine.get(target.machine) ??
    ("symptoms" in verdict && verdict.symptoms.every(isPlanned)
      ? described.find(({ pool = target.pool }) => pool === target.pool)
      : undefined);
  const inFleet = `the same is so in ${someOf(others.map(({ cluster }) => cluster))}`;
  let trial = trialAmong(affected, now);

  /** Why this node may not be repaired now, what would change that, and the pool to release if it is another. */
  function objectionTo({ target }: Proposal, alike: AffectedPool[]): [why: string, lifts: string, pool?: string] | [] {
    const unread = snapshot.fleetFaults?.failure;
    const { failure } = failed.find(({ name }) => name === target.pool) ?? {};
    if (failure) return [failure, "no node of its pool has a fault"];
    if (isReady(target.node)) return ["no Ready node is taken out of service", "few enough nodes have a fault"];
    const awaiting = alike.find(({ terminated }) => terminated);
    if (awaiting && !alike.some(({ terminated }) => terminated?.node === nameOf(target)))
      return [noNewNodeIn(awaiting), "one is healthy", awaiting.name];
    if (isFleetWide) return [inFleet, "it is so in fewer clusters"];
    if (unread !== undefined) return [`the other clusters' faults cannot be read: ${unread}`, "they can be read again"];
    if (!trial || trial.target.machine === target.machine) return [];
    return [`${nameOf(trial.target)} is tried first`, "that repair has worked"];
  }

  function advice(): string {
    const [first] = failed;
    const awaiting = pools.find(({ terminated }) => terminated);
    const release = ({ name }: AffectedPool): string => releaseHoldHint(view, "pool", name);
    if (isFleetWide) return `All their repairs are held, since ${inFleet}`;
    if (first)
      return `Repairs are held in pool ${someOf(failed.map(({ name }) => name))}, since ${first.failure}. Once the cause is fixed, run "${release(first)}"`;
    return awaiting
      ? `The next repair waits, since ${noNewNodeIn(awaiting)}. If none is needed, run "${release(awaiting)}"`
      : "Ready nodes are left in service, and nodes that are down are repaired one at a time while that works";
  }
  const pagesForFleet = (snapshot.pagingClusters?.get(COMMON_CAUSE) ?? snapshot.name) === snapshot.name;
  const warning =
    isDue && (!isFleetWide || pagesForFleet)
      ? [...described.slice(0, 3).map(({ why }) => why()), advice()].join(". ")
      : undefined;
  // An old incident must not stand in for the page about clusters that have only just broken.
  const isRecent = (began: number): boolean => now < began + SPEAKS_FOR;
  const maySpeak = memory.commonCause?.offersToPage === true || !others.some(({ began }) => isRecent(began));
  const offersToPage = (isDue && (isRecent(since) || (isFleetWide && maySpeak))) || undefined;
  return {
    read(proposal) {
      const spread = spreadOf(proposal);
      if (!spread || !isCovered(proposal)) return notApplying(proposal);
      const [why, lifts, pool = proposal.target.pool] = objectionTo(proposal, spread.pools);
      if (!lifts) return clear(`${spread.why()}; this is the one node that is tried`);
      const release = releaseHoldHint(view, "pool", pool);
      return {
        why: `${spread.why()}; ${why}`,
        lifts: `${lifts}, or you run "${release}"`,
        place: spread.pool,
        hasOwnIncident: true,
      };
    },
    countGrant(proposal) {
      if (byMachine.has(proposal.target.machine)) trial ??= proposal;
    },
    warnings: warning ? [{ reason: COMMON_CAUSE, text: warning, isOfFleet: isFleetWide }] : [],
    remember: () => ({ commonCause: { pools: [...pools, ...hiddenPools(view, pools)], warning, offersToPage } }),
  };
}

/** Its warning pages the person, so that its holds need not. */
export const commonCause = {
  name: COMMON_CAUSE,
  setting: limit,
  needsPerson: false,
  releasedBy: ["node", "zone", "pool"],
  prepare,
} satisfies Brake;
