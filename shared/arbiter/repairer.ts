// Which check repairs a machine. The checks' names play no part, unless nothing else tells them apart.
import { type Cause, mayHaveStarted, type Proposal } from "../checks/proposal.ts";
import { type Check, isActive, type Target } from "../checks/target.ts";
import { describeObject, inByteOrder } from "../objects/metadata.ts";
import { dig } from "../parsing/parse.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { writeKey } from "../snapshot/writes.ts";
import { groupBy, indexBy } from "../values/collections.ts";
import { timeOf } from "../values/time.ts";
import { hasSafeguards } from "./brakes/setting.ts";
import type { ClusterView } from "./view.ts";

export interface Repairers {
  /** For each machine, at most one proposal that could start now. */
  ready: Proposal[];
  blocked: Map<Target, Cause>;
  /** The proposals whose start failed in this pass with no clear answer, and so may be running. */
  unsure: Proposal[];
}

/** The check with fewer targets is the more specific. After that the older one, and then whatever their specs say. */
const byCheck = (a: Check, b: Check): number =>
  a.size - b.size ||
  timeOf(a.object.metadata.creationTimestamp) - timeOf(b.object.metadata.creationTimestamp) ||
  inByteOrder(JSON.stringify(dig(a.object, "spec") ?? ""), JSON.stringify(dig(b.object, "spec") ?? "")) ||
  inByteOrder(describeObject(a.object), describeObject(b.object));

/** The earliest repair goes on. */
const byRunning = (a: Proposal, b: Proposal): number =>
  Number(b.running?.isOpen) - Number(a.running?.isOpen) ||
  (a.running?.since ?? 0) - (b.running?.since ?? 0) ||
  Number(isActive(b.target.check)) - Number(isActive(a.target.check)) ||
  Number(a.target.check.handedOver) - Number(b.target.check.handedOver);

/** Upstream's check goes first, since it acts whatever we decide. */
const byStart = (a: Proposal, b: Proposal): number =>
  Number(a.target.check.handedOver) - Number(b.target.check.handedOver) ||
  Number(a.next?.replacesMachine) - Number(b.next?.replacesMachine);

function failureOf({ next }: Proposal, failed: Snapshot["failedWrites"]): Cause | undefined {
  for (const write of next?.writes ?? []) {
    const failure = failed.get(writeKey(write));
    if (failure) return { is: "write-failed", write, why: failure.why };
  }
  return undefined;
}

export function chooseRepairers({ proposals, otherRepairs, snapshot, settings }: ClusterView): Repairers {
  const result: Repairers = { ready: [], blocked: new Map(), unsure: [] };
  const others = indexBy(hasSafeguards(settings) ? otherRepairs : [], ({ machine }) => machine);
  const checks = [...new Set(proposals.map(({ target }) => target.check))].sort(byCheck);
  const ranks = new Map(checks.map((check, rank) => [check, rank]));
  const rankOf = ({ target }: Proposal): number => ranks.get(target.check) ?? 0;
  const failure = (proposal: Proposal) => failureOf(proposal, snapshot.failedWrites);

  for (const [machine, unsorted] of groupBy(proposals, ({ target }) => target.machine)) {
    const rivals = unsorted.toSorted((a, b) => rankOf(a) - rankOf(b));
    const unsure = rivals.find((each) => mayHaveStarted(each, snapshot.failedWrites));
    const able = rivals.filter((each) => each.next && !failure(each)).sort(byStart);
    const running = rivals.filter((each) => each.running).sort(byRunning);
    const repairer =
      running.find((each) => each.running?.isOpen) ?? unsure ?? running.find((each) => each.next) ?? able[0];
    const finder = rivals.find(({ target }) => target.ownVerdict.state === "unhealthy" && isActive(target.check));
    const other = repairer?.running?.isOpen ? undefined : others.get(machine);
    if (unsure) result.unsure.push(unsure);

    for (const proposal of rivals) {
      const { target, verdict, next, blockedBy } = proposal;
      const leftTo = (to: Proposal | undefined): Cause | undefined =>
        to && to !== proposal && verdict.state === "unhealthy"
          ? { is: "left-to", check: to.target.check.object }
          : undefined;
      const cause: Cause | undefined =
        leftTo(repairer) ??
        blockedBy ??
        failure(proposal) ??
        (next && other && { is: "other-repair", request: other.request }) ??
        (next || proposal.running ? undefined : leftTo(finder));
      if (cause) result.blocked.set(target, cause);
      else if (next && proposal === repairer) result.ready.push(proposal);
    }
  }
  return result;
}
