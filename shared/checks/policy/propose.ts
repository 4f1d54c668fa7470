import {
  deadlineOf,
  evaluate,
  evidenceWithMessages,
  justAfter,
  notJudged,
  type Verdict,
} from "../../health/evaluator.ts";
import { faultOf } from "../../health/faults.ts";
import { NODE } from "../../objects/node.ts";
import type { PolicyStep } from "../../objects/policy.ts";
import { duration } from "../../values/duration.ts";
import { timeOf, timestamp } from "../../values/time.ts";
import type { Replacement } from "../known-checks.ts";
import { blockedBy, type Proposal, type Remark, type Repair } from "../proposal.ts";
import type { Target } from "../target.ts";
import { beginRepair, type JudgedNode, type StepContext } from "./begin-step.ts";
import { continueRepair, letGo } from "./follow-step.ts";
import type { PolicyCheck, PolicyTarget } from "./judge.ts";
import type { Move } from "./move.ts";
import { PROGRESS, progressOf, type RepairProgress } from "./progress.ts";
import { awaitReplacement } from "./replacements.ts";
import { gravestOf, overdueAmong, type RuleMatch } from "./rules.ts";
import { hasLostSlot } from "./send-step.ts";

export interface PolicyProposal extends Proposal {
  target: Target & { check: PolicyCheck };
  move: Move;
  steps: PolicyStep[];
  recorded?: RepairProgress;
}

function runningOf(
  since: number,
  instance: string,
  { step, progress, neverJoined }: Move,
  isReplaced: boolean,
): Repair {
  // A node that is only cordoned is out of service, so it keeps its slot.
  const isOver = isReplaced || (progress?.state === "given-up" && step !== "cordon");
  return {
    since,
    occasion: `${instance} ${timestamp(since)}`,
    state: isOver ? "given-up" : "running",
    isOpen: !isReplaced,
    neverJoined,
  };
}

/** A person's order comes first. A fault that may be a broken detector's must not choose the steps for a real one. */
function diagnosisAmong(overdue: RuleMatch[], { suspects, now }: StepContext): RuleMatch | undefined {
  const believed = overdue.filter(({ symptom }) => !suspects.includes(faultOf(symptom) ?? ""));
  return overdue.find(isOrder) ?? gravestOf(believed, now) ?? gravestOf(overdue, now);
}

const isOrder = ({ symptom }: RuleMatch): boolean => symptom.cause === "order";

/** A new order takes over from a repair. Only an order to reboot waits, until a reboot that was sent has had its time. */
function takesOver(
  { steps }: RuleMatch,
  { order, sentAt }: RepairProgress,
  { node, policy }: JudgedNode,
  { orders, now }: StepContext,
): boolean {
  const isRebooting = sentAt !== undefined && now <= timeOf(sentAt) + duration(policy.timeouts.reboot).ms;
  return order?.at !== orders.get(node.metadata.name)?.at && !(isRebooting && steps.includes("reboot"));
}

export const remarksOn = (target: PolicyTarget): Remark[] =>
  target.reports.map(({ symptom }) => ({
    target,
    reason: "ConditionReported",
    about: `${symptom.condition?.type} ${symptom.cause}`,
    text: evidenceWithMessages(evaluate([symptom], Infinity)).join(),
    needsPerson: false,
    due: symptom.cause === "flapping" ? symptom.since : justAfter(deadlineOf(symptom)),
  }));

export function proposeFor(target: PolicyTarget, verdict: Verdict, context: StepContext): PolicyProposal {
  const {
    node,
    check: { policy },
    diagnoses,
    isSelected,
  } = target;
  const [of, recorded] = [{ node, policy, verdict, overdue: overdueAmong(diagnoses, context.now) }, progressOf(node)];
  const proposal = (move: Move, steps: PolicyStep[] = []): PolicyProposal => ({
    target,
    verdict,
    move,
    steps,
    next: move.next,
    blockedBy: move.blockedBy,
    restsOn: of.overdue.flatMap((match) => (move.step && match.steps.includes(move.step) ? match.symptom : [])),
  });
  function beginning(diagnosis: RuleMatch, earlier?: RepairProgress): PolicyProposal {
    const move = beginRepair(diagnosis, of, context, earlier);
    const { steps, symptom } = diagnosis;
    return {
      ...proposal(move, steps.slice(Math.max(0, move.step ? steps.indexOf(move.step) : 0))),
      restsOn: [symptom],
    };
  }

  const diagnosis = target.ownVerdict.state === "unhealthy" ? diagnosisAmong(of.overdue, context) : undefined;
  if (!recorded) return diagnosis ? beginning(diagnosis) : proposal({});
  if ("unreadable" in recorded) {
    const why = `its ${PROGRESS} annotation cannot be read (${recorded.unreadable}); see to the node and its cordon, then run: kubectl annotate node ${node.metadata.name} ${PROGRESS}-`;
    const running: Repair = {
      since: timeOf(node.metadata.creationTimestamp),
      occasion: "unreadable",
      state: "given-up",
      isOpen: true,
    };
    return { ...proposal({ blockedBy: blockedBy(why) }), running };
  }
  const due = continueRepair(recorded, of, context);
  const isAbandoned =
    !isSelected && (!recorded.sentAt || due.next || (due.progress?.state === "running" && due.ends === undefined));
  const move = isAbandoned ? letGo(recorded, node, "no policy selects it any more", context.now) : due;
  const running = runningOf(timeOf(recorded.since), recorded.instance, move, recorded.replacedBy !== undefined);
  if (diagnosis && isOrder(diagnosis) && takesOver(diagnosis, recorded, of, context)) {
    const begun = beginning(diagnosis, recorded);
    return { ...begun, running: begun.next ? { ...running, state: "mended" } : running, recorded };
  }
  const isPacedAgain = move.isCall && hasLostSlot(recorded, context.now);
  return {
    ...proposal(move, recorded.steps),
    // A node that was well when a person ordered its reboot looks well until it goes down, but must keep its slot.
    ...(move.isRebooting && verdict.state === "healthy" && { verdict: notJudged("it is rebooting") }),
    running: isPacedAgain ? { ...running, state: "mended" } : running,
    recorded,
  };
}

/** A replacement whose old Node is gone keeps its slot, and its place in the plan. */
export function proposeForGone(replacement: Replacement, check: PolicyCheck, context: StepContext): PolicyProposal {
  const { node: name, instance, zone, pool, isControlPlane, steps = ["replace"], since, askedAt } = replacement;
  const verdict = evaluate(
    [
      {
        cause: "node-deleted",
        evidence: `Instance ${instance} is being replaced, and its Node is gone`,
        since: askedAt,
      },
    ],
    context.now,
  );
  const object = { ...NODE, metadata: { name } };
  // A new Node may have the old one's name.
  const machine = `${name} (${instance})`;
  const target = {
    check,
    object,
    machine,
    node: undefined,
    nodeName: name,
    zone,
    pool,
    isControlPlane,
    ownVerdict: verdict,
  };
  const move = { step: "replace" as const, ...awaitReplacement(replacement, check.policy, context) };
  return { target, verdict, move, steps, running: runningOf(since, instance, move, false) };
}
