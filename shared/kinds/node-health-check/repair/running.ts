// The repair that a node's requests and its check's status show to be under way.
import { SLOT_KEPT_FOR, type Repair } from "../../../decide/contract/proposal.ts";
import { onsetOf, type Verdict } from "../../../model/health/evaluator.ts";
import { describeObject, isDeleting } from "../../../model/objects/metadata.ts";
import type { StatusEntry, StepRecord } from "../../../model/objects/node-health-check.ts";
import { startOf, type RemediationObject } from "../../../model/objects/remediation.ts";
import { patch, startsNoRepair, type SafeWrite } from "../../../model/snapshot/writes.ts";
import { perObject } from "../../../values/cached.ts";
import { timeOf } from "../../../values/time.ts";
import { ownRequests, type NodeCheck, type NodeContext } from "../judge.ts";
import { isExhausted, ladderOf, recordsInForce, type Ladder } from "./ladder.ts";
import { hasRelapsed, relapseAnnotations, withRelapse } from "./relapse.ts";
import { isOwnedBy } from "./request.ts";

/** The repair that these requests and status records make up, dated by the earliest. */
export function repairOf(
  requests: RemediationObject[],
  records: StepRecord[],
  state: Repair["state"],
  now: number,
): Repair | undefined {
  const [first, ...others] = [
    ...records.map(({ started, resource }) => ({ since: timeOf(started), occasion: resource.uid ?? started })),
    ...requests.map((request) => ({
      since: startOf(request, now),
      occasion: request.metadata.uid ?? describeObject(request),
    })),
  ].sort((a, b) => a.since - b.since);
  const laterSteps = [...new Set(others.map(({ occasion }) => occasion))].filter((each) => each !== first?.occasion);
  if (!first) return undefined;
  const { since, occasion } = first;
  const resumedAt = others.reduce((slot, step) => (step.since >= slot + SLOT_KEPT_FOR ? step.since : slot), since);
  return { since, resumedAt, occasion, laterSteps, state, isOpen: requests.length > 0 };
}

/** The steps that follow a relapse are a repair of their own. */
function runningRepair(
  requests: RemediationObject[],
  records: StepRecord[],
  ladder: Ladder,
  { now, hasBrakes }: NodeContext,
): Repair | undefined {
  const state = isExhausted(ladder, hasBrakes) ? "given-up" : "running";
  if (!requests.some(hasRelapsed)) return repairOf(requests, records, state, now);
  const later = requests.filter((request) => !hasRelapsed(request) && !isDeleting(request));
  return (
    repairOf(later, [], state, now) ?? repairOf(requests, records, state === "running" ? "failed-again" : state, now)
  );
}

export interface NodeRepair {
  running: Repair | undefined;
  /** This check's own. */
  requests: RemediationObject[];
  /** The writes that note a relapse on its requests. `requests` already shows them. */
  relapses: SafeWrite[];
  records: StepRecord[];
  ladder: Ladder;
}

const noRepair = perObject(({ settings }: NodeCheck): NodeRepair => ({
  running: undefined,
  requests: [],
  relapses: [],
  records: [],
  ladder: ladderOf(settings.steps, [], []),
}));

export function repairOn(
  name: string,
  verdict: Verdict,
  entry: StatusEntry | undefined,
  check: NodeCheck,
  context: NodeContext,
): NodeRepair {
  const { object, settings } = check;
  if (!entry?.remediations && !context.requests.get(name)?.some((request) => isOwnedBy(request, object)))
    return noRepair(check);
  const relapses: SafeWrite[] = [];
  const requests = ownRequests(name, object, context).map((request) => {
    const annotations = relapseAnnotations(request, settings.steps, verdict, context);
    if (annotations)
      relapses.push(
        startsNoRepair(patch("workload", request, { metadata: { annotations } }, "the Node is unhealthy again")),
      );
    return withRelapse(request, annotations);
  });
  const onset = verdict.state === "unhealthy" ? onsetOf(verdict.symptoms) : undefined;
  const records = recordsInForce(settings.steps, entry?.remediations ?? [], requests, onset);
  const ladder = ladderOf(settings.steps, records, requests);
  // A first step whose request has gone starts anew.
  const hasBegun = requests.length > 0 || (verdict.state !== "healthy" && ladder.current !== ladder.rungs[0]);
  const running = hasBegun ? runningRepair(requests, records, ladder, context) : undefined;
  return { running, requests, relapses, records, ladder };
}
