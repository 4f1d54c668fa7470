// The repairs that have begun lately. Ours are remembered before they are written, and all are learnt by looking too.
import { hasCause, knownOnsetOf, type Verdict } from "../../model/health/evaluator.ts";
import { describeObject, digest, type KubeObject } from "../../model/objects/metadata.ts";
import type { Ledger, Reservation } from "../../model/snapshot/budget.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { perObject, perValue } from "../../values/cached.ts";
import { concatenated, groupBy } from "../../values/collections.ts";
import { timeOf } from "../../values/time.ts";
import { goesOnInSlot, isUnderWay, mayHaveStarted, type Proposal } from "../contract/proposal.ts";
import { subjectOf, type Target } from "../contract/target.ts";
import type { PastRepair } from "./schema.ts";

/** By cluster. A held repair's is asked for in every round. */
const firstRepairIds = perObject((object: KubeObject) =>
  perValue((cluster: string) => repairId(object, cluster, undefined)),
);

const repairId = (object: KubeObject, cluster: string, lastAt: number | undefined): string =>
  `r${digest(15, cluster, describeObject(object), object.metadata.uid, lastAt)}`;

/** The same for every try at a target's next repair, so that repeating a pass spends no budget twice. */
export function nextRepairId(target: Target, cluster: string, ofTarget: PastRepair[] = []): string {
  const last = ofTarget.at(-1);
  return last ? repairId(target.object, cluster, last.at) : firstRepairIds(target.object)(cluster);
}

/**
 * Only a try at this repair may use an entry again. One from before the fault began, or from before `triedSince`,
 * may have paid for an earlier repair, of which no memory is left.
 */
export function unspentId(id: string, verdict: Verdict, ledger: Ledger, triedSince: number): string {
  const isSpent = (ledger[id] ?? Infinity) < Math.max(knownOnsetOf(verdict) ?? -Infinity, triedSince);
  return isSpent ? unspentId(`r${digest(15, id)}`, verdict, ledger, triedSince) : id;
}

function pastRepairOf({ target, verdict }: Proposal, id: string, occasion: string, at: number): PastRepair {
  const { nodeName, node, pool, object } = target;
  return {
    id,
    subject: subjectOf(target),
    occasion,
    at,
    node: nodeName,
    providerId: node?.spec?.providerID ?? undefined,
    failedStart: target.countsByPool ? { pool, born: timeOf(object.metadata.creationTimestamp) } : undefined,
    wasAnnotated: hasCause(verdict, "annotation") || undefined,
  };
}

/** What is remembered of a repair that is about to be written. */
export function unconfirmedRepair(
  proposal: Proposal,
  reservation: Reservation | undefined,
  { snapshot, now }: { snapshot: Snapshot; now: number },
): PastRepair {
  const id = reservation?.id ?? `r${digest(15, snapshot.name, subjectOf(proposal.target), now)}`;
  // A repair that only takes a slot again spends budget, but is no further try at its machine.
  return {
    ...pastRepairOf(proposal, id, id, now),
    isUnconfirmed: true,
    isUntried: proposal.next?.effect === "cordon" || undefined,
    isForgiven: isUnderWay(proposal) || undefined,
  };
}

/** The fault is still there and has no repair, so the pass that meant to start one did not get to it. */
const wasNeverStarted = (
  { at, isForgiven }: PastRepair,
  proposal: Proposal,
  failed: Snapshot["failedWrites"],
  now: number,
): boolean =>
  !(isForgiven ? goesOnInSlot(proposal, now) : isUnderWay(proposal)) &&
  proposal.verdict.state === "unhealthy" &&
  (knownOnsetOf(proposal.verdict) ?? at) <= at &&
  !mayHaveStarted(proposal, failed);

export function rememberRepairs(
  before: PastRepair[],
  proposals: Proposal[],
  { name, failedWrites }: Snapshot,
  now: number,
  keptFor: number,
): PastRepair[] {
  const bySubject = groupBy(before, ({ subject }) => subject);
  const unsure = new Set<PastRepair>();
  /** Kept however old they are, or a later step would be taken for another repair. */
  const ongoing = new Set<PastRepair>();
  const concerned = new Set(before.filter(({ isUnconfirmed }) => isUnconfirmed).map(({ subject }) => subject));
  for (const { running, target } of proposals) if (running) concerned.add(subjectOf(target));
  const ofConcerned = concerned.size > 0 ? proposals.filter(({ target }) => concerned.has(subjectOf(target))) : [];
  for (const [subject, ofSubject] of groupBy(ofConcerned, ({ target }) => subjectOf(target))) {
    let past = bySubject.get(subject) ?? [];
    for (const proposal of ofSubject) {
      const { running } = proposal;
      if (!running) continue;
      // Format version 1 gave all repairs of a marked Machine one occasion, so the time tells them apart too.
      const isKnown = ({ occasion, laterSteps = [], at, isUnconfirmed }: PastRepair) =>
        !isUnconfirmed && ([occasion, ...laterSteps].includes(running.occasion) || at === running.since);
      const meant = isUnderWay(proposal) ? past.find(({ isUnconfirmed }) => isUnconfirmed) : undefined;
      // A killed pass may not have noted a later step. What is left of it once the fault has gone is no new repair.
      const isLeftOver = !meant && proposal.verdict.state !== "unhealthy";
      const known = past.find(isKnown) ?? (isLeftOver ? past.findLast((each) => !each.isUnconfirmed) : undefined);
      if (known) {
        const laterSteps = [
          ...new Set([...(known.laterSteps ?? []), running.occasion, ...(running.laterSteps ?? [])]),
        ].filter((occasion) => occasion !== known.occasion);
        const updated = {
          ...known,
          isUntried: (known.isUntried && running.isUntried) || undefined,
          ...(laterSteps.length > 0 && { laterSteps }),
          ...(running.neverJoined && {
            failedStart: { pool: proposal.target.pool, born: running.since },
            neverJoined: true,
          }),
        };
        ongoing.add(updated);
        past = past.with(past.indexOf(known), updated);
        continue;
      }
      const id = meant?.id ?? nextRepairId(proposal.target, name, past);
      const seen = pastRepairOf(proposal, id, running.occasion, running.since);
      const learnt = {
        ...seen,
        isUntried: running.isUntried || undefined,
        wasAnnotated: seen.wasAnnotated ?? meant?.wasAnnotated,
      };
      ongoing.add(learnt);
      past = [...past.filter((each) => each !== meant), learnt];
    }
    past = past.filter(
      (each) =>
        !each.isUnconfirmed || !ofSubject.every((proposal) => wasNeverStarted(each, proposal, failedWrites, now)),
    );
    if (ofSubject.some((proposal) => mayHaveStarted(proposal, failedWrites))) for (const each of past) unsure.add(each);
    bySubject.set(subject, past);
  }
  // Any other repair that was meant to start has ended unseen.
  return concatenated([...bySubject.values()])
    .filter((each) => each.at > now - keptFor || ongoing.has(each))
    .map((each) => (each.isUnconfirmed && !unsure.has(each) ? { ...each, isUnconfirmed: undefined } : each));
}
