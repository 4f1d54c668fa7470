import { justAfter } from "../../health/evaluator.ts";
import type { Holds } from "../../health/repair.ts";
import { blocked, held } from "../../health/report.ts";
import { describeObject, hasAnnotation, isDeleting } from "../../objects/metadata.ts";
import type { RemediationObject } from "../../objects/remediation.ts";
import { earliest, HOUR, MINUTE, timestamp } from "../../values/time.ts";
import { taskOf, type Write } from "../../snapshot/writes.ts";
import type { NodeAssessment, NodeContext, NodeTarget } from "./assess.ts";
import { eventOn, normal, warning } from "./events.ts";
import { endOf, recordsOf, reports, startOf } from "./ladder.ts";
import { isHeldBy, leaseNamespace, release } from "./lease.ts";
import type { Move } from "./moves.ts";
import { annotate, type NodePlan } from "./node-plan.ts";
import type { Step } from "./settings.ts";
import { forgetRecovery } from "./recovery.ts";
import { TIMED_OUT } from "./request.ts";

const OLD_FLAG = "nodehealthcheck.medik8s.io/old-remediation-cr-flag";
const OLD_AFTER = 48 * HOUR;

interface Progress extends Pick<NodePlan, "repair" | "remark" | "wakeUp"> {
  tasks?: NodePlan["tasks"];
  writes?: (Write | undefined)[];
  /** A request whose step ends in the status alone. */
  ended?: RemediationObject;
}

function runStep(
  step: Step,
  request: RemediationObject,
  { lease }: NodeTarget,
  { check }: NodeAssessment,
  now: number,
): Progress {
  const running = (detail: string) => ({
    repair: { state: "running" as const, detail: `${describeObject(request)} ${detail}` },
  });
  if (isDeleting(request)) return running("is being deleted, and will be made again");
  if (hasAnnotation(request, TIMED_OUT)) return running("has timed out");
  const end = endOf(step, request, lease && isHeldBy(lease, check) ? lease : undefined, now);
  const hasFailed = step.timeout !== undefined && reports(request, "Succeeded", "False");
  if (!hasFailed && (end === undefined || now <= end))
    return { ...running("is open"), wakeUp: end === undefined ? undefined : justAfter(end) };
  // Only the Node's conditions prove recovery, so a step that claims success still ends and the next one follows.
  if (reports(request, "Succeeded", "True"))
    return { ...running("succeeded, but the Node has not recovered"), ended: request };
  const what = hasFailed ? "has failed" : "has timed out";
  return { ...running(what), writes: [annotate(request, TIMED_OUT, timestamp(now), `its step ${what}`)] };
}

function progressOf(
  move: Move,
  target: NodeTarget,
  assessment: NodeAssessment,
  { state, now }: NodeContext,
  holds: Holds,
): Progress {
  const { node, lease, candidate } = target;
  const { check, settings } = assessment;
  const { name } = node.metadata;
  switch (move.move) {
    case "wait":
      return { repair: blocked(move.why), remark: move.remark, wakeUp: move.wakeUp };
    case "run":
      return runStep(move.step, move.request, target, assessment, now);
    case "give-up": {
      const repair = {
        state: "given-up" as const,
        detail: "every step has ended and the Node is still unhealthy; it needs a person",
      };
      if (!settings.steps[0]?.timeout)
        return { repair, writes: [lease && isHeldBy(lease, check) ? release(lease) : undefined] };
      const cause = `didn't find a template to use for NHC ${check.metadata.name} and node ${name}`;
      return {
        repair,
        remark: warning("NoTemplateLeft", `Remediation timed out, and no template left to try. ${cause}`),
      };
    }
    case "start": {
      const stops = candidate && holds.get(candidate);
      if (stops) return { repair: held(stops) };
      const created = eventOn(check, normal("RemediationCreated", `Created remediation object for node ${name}`), [
        move.request.ref,
        now,
      ]);
      return {
        repair: { state: "starting", detail: `request a ${move.request.ref.kind}` },
        tasks: [
          ...(state.hasLeaseNamespace ? [] : taskOf("groundwork", describeObject(node), [leaseNamespace])),
          ...taskOf("repair", describeObject(node), [move.lease, { ...move.request, events: [created] }]),
        ],
      };
    }
  }
}

function flagOld({ requests }: NodeTarget, now: number): { writes: Write[]; wakeUp: number | undefined } {
  const unflagged = requests.filter((request) => !hasAnnotation(request, OLD_FLAG) && !isDeleting(request));
  const isOld = (request: RemediationObject): boolean => now > startOf(request, now) + OLD_AFTER;
  return {
    writes: unflagged.filter(isOld).map((request) => annotate(request, OLD_FLAG, "flagon", "open for over 48 hours")),
    wakeUp: earliest(
      unflagged.filter((request) => !isOld(request)).map((request) => startOf(request, now) + OLD_AFTER + MINUTE),
    ),
  };
}

/** For a node that is not clear. Without a move it is pending or not judged, and nothing is made, escalated or deleted. */
export function planEscalation(
  move: Move | undefined,
  target: NodeTarget,
  assessment: NodeAssessment,
  context: NodeContext,
  holds: Holds,
): NodePlan {
  const { node, requests, records, entry } = target;
  const { now } = context;
  const waiting =
    requests.length > 0
      ? { repair: { state: "running" as const, detail: "its requests stay as they are until there is a verdict" } }
      : {};
  const {
    tasks = [],
    writes = [],
    ended,
    wakeUp,
    ...rest
  }: Progress = move ? progressOf(move, target, assessment, context, holds) : waiting;
  const old = flagOld(target, now);
  const remediations = recordsOf(records, requests, ended, now);
  const isListed = entry !== undefined || requests.length > 0 || (move !== undefined && !assessment.disabled);
  return {
    ...rest,
    tasks: [
      ...tasks,
      ...taskOf("progress", describeObject(node), [...writes, ...forgetRecovery(target), ...old.writes]),
    ],
    entry: isListed
      ? { name: node.metadata.name, remediations: remediations.length > 0 ? remediations : undefined }
      : undefined,
    wakeUp: earliest([wakeUp, old.wakeUp]),
  };
}
