// The steps of one node's repair: cordon, drain, and then the call that reboots or replaces it.
import { justAfter, knownOnsetOf, type Verdict } from "../../health/evaluator.ts";
import { GROUP_TAG, INSTANCE, instanceIdOf } from "../../objects/cloud.ts";
import { hasStatus } from "../../objects/conditions.ts";
import { refOf } from "../../objects/metadata.ts";
import type { Node } from "../../objects/node.ts";
import type { Policy, PolicyStep } from "../../objects/policy.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import { remove, type Write, writeKey } from "../../snapshot/writes.ts";
import { duration } from "../../values/duration.ts";
import { HOUR, isInFuture, SECOND, timeOf, timestamp } from "../../values/time.ts";
import { blockedBy } from "../proposal.ts";
import { drainOf } from "./drain.ts";
import {
  type GuardContext,
  instanceOf,
  isKarpenters,
  isTerminating,
  nodeClaimOf,
  notChecked,
  type Objection,
  objectionToTerminating,
  objectionToTouching,
  whoIsAtWork,
  whyRebootIsFutile,
} from "./guards.ts";
import { givenUp, type Move, waiting } from "./move.ts";
import { cordonWith, endRepair, noteProgress, type RepairProgress } from "./progress.ts";
import { awaitReplacement, type Replacements } from "./replacements.ts";
import { type RuleMatch, watchedConditions } from "./rules.ts";

/** Pods are listed only after the cordon, by the next pass. */
const AFTER_CORDON = 2 * SECOND;
const WHILE_DRAINING = 5 * SECOND;
/** Somebody else's work on a broken node is watched for this long before a person is called. */
const OTHERS_GET = HOUR;

export interface StepContext extends GuardContext, Pick<Snapshot, "failedWrites"> {
  replacements: Replacements;
}

export interface JudgedNode {
  node: Node;
  policy: Policy;
  verdict: Verdict;
}

const blocked = (why: string): Move => ({ blockedBy: blockedBy(why) });

function objectionMove({ why, isOthersWork }: Objection, { verdict }: JudgedNode, { now }: StepContext): Move {
  const end = (knownOnsetOf(verdict) ?? now) + OTHERS_GET;
  return isOthersWork && now < end ? { blockedBy: { is: "others-at-work", why }, wakeUp: end } : blocked(why);
}

function announced(write: Write, node: Node, reason: string, message: string, { now }: StepContext): Write {
  return {
    ...write,
    events: [{ server: "workload", about: refOf(node), type: "Normal", reason, message, occasion: now }],
  };
}

const starting = (action: string, step: PolicyStep, writes: Write[]): Move => ({
  step,
  next: { action, replacesMachine: step === "replace", writes },
});

/** Cordons the node for a step, or for the first after it that can help. */
function beginStep(wanted: PolicyStep, progress: RepairProgress, of: JudgedNode, context: StepContext): Move {
  const { node, policy } = of;
  const objection = objectionToTouching(node, context);
  if (objection) return { ...objectionMove(objection, of, context), step: wanted };
  const futile = wanted === "reboot" ? whyRebootIsFutile(instanceOf(node, context.state)) : undefined;
  const step = futile ? "replace" : wanted;
  if (!progress.steps.includes(step))
    return { ...blocked(`${futile}, so a reboot cannot help, and the rule has no other step`), step: wanted };
  const keptBy = step === "replace" ? objectionToTerminating(node, policy, false, context) : undefined;
  if (keptBy) return { ...blocked(`it is not replaced, since ${keptBy}`), step };

  const unchecked = context.isDryRun ? notChecked(node, context) : [];
  const action = [
    step === "cordon" ? "cordon it" : `cordon, drain and ${step} it`,
    futile && `, since ${futile}`,
    unchecked.length > 0 && ` (not checked: ${unchecked.join(", ")})`,
  ]
    .filter(Boolean)
    .join("");
  const write = cordonWith(
    node,
    { ...progress, step, drainSince: timestamp(context.now), refused: undefined, sentAt: undefined },
    step === "cordon" ? "cordon" : `cordon, to ${step}`,
  );
  return starting(action, step, [
    announced(write, node, "Cordoned", `Policy ${policy.name}: ${action}. ${progress.diagnosis}`, context),
  ]);
}

export function beginRepair({ symptom, steps }: RuleMatch, of: JudgedNode, context: StepContext): Move {
  const [step = "cordon"] = steps;
  const [instance, since] = [instanceIdOf(of.node) ?? "", timestamp(context.now)];
  const progress = {
    version: 1 as const,
    policy: of.policy.name,
    instance,
    since,
    diagnosis: symptom.evidence.slice(0, 500),
    steps,
    step,
    isOurCordon: false,
  };
  return beginStep(step, progress, of, context);
}

/** The write that cannot be taken back. */
function callFor({ step, instance }: RepairProgress, node: Node, { state }: StepContext): Write {
  const claim = step === "replace" && isKarpenters(node, instanceOf(node, state)) ? nodeClaimOf(node) : undefined;
  if (claim)
    return remove(
      "workload",
      { apiVersion: claim.apiVersion, kind: claim.kind, metadata: { name: claim.name, uid: claim.uid } },
      "Karpenter replaces it",
    );
  const ref = { ...INSTANCE, name: instance };
  return step === "reboot"
    ? { verb: "reboot", server: "workload", ref, summary: "reboot" }
    : { verb: "terminate", server: "workload", ref, summary: "terminate through its group, which launches another" };
}

function sendStep(
  progress: RepairProgress,
  leftBehind: string | undefined,
  { node, policy }: JudgedNode,
  context: StepContext,
): Move {
  const { step, instance } = progress;
  const keptBy = step === "replace" ? objectionToTerminating(node, policy, true, context) : undefined;
  if (keptBy) return blocked(`it is not replaced, since ${keptBy}`);
  const before =
    step === "reboot"
      ? { bootId: node.status?.nodeInfo?.bootID }
      : { group: instanceOf(node, context.state)?.tags[GROUP_TAG] };
  const intent = cordonWith(
    node,
    { ...progress, ...before, sentAt: timestamp(context.now) },
    `record the ${step === "reboot" ? "reboot" : "termination"} before it is sent`,
  );
  const action = `${step} instance ${instance}${leftBehind ? `, though the drain timed out on ${leftBehind}` : ""}`;
  return starting(action, step, [
    intent,
    announced(callFor(progress, node, context), node, step === "reboot" ? "Rebooting" : "Replacing", action, context),
  ]);
}

function drainAndSend(progress: RepairProgress, of: JudgedNode, context: StepContext): Move {
  const [{ node, policy }, { state, isDryRun, now }] = [of, context];
  const instance = instanceOf(node, state);
  const mustBeginAgain =
    !progress.drainSince || !node.spec?.unschedulable || (progress.step === "reboot" && whyRebootIsFutile(instance));
  // That also says what stands in the way, if anything does.
  const begun = beginStep(progress.step, progress, of, context);
  if (mustBeginAgain || !begun.next) return begun;

  const pods = state.pods.get(node.metadata.name) ?? (isDryRun ? { items: [] } : undefined);
  const end = timeOf(progress.drainSince) + duration(policy.timeouts.drain).ms;
  if (!pods) return waiting("it is cordoned, and the drain begins in a moment", end, context, AFTER_CORDON);
  if (!pods.items) return blocked(`its pods cannot be listed: ${pods.failure}`);
  const isReachable =
    !hasStatus(node.status?.conditions, "Ready", "Unknown") && (instance?.state ?? "running") === "running";
  const { evictions, inTheWay, refused } = drainOf(pods.items, isReachable);
  const lastTry = progress.refused ? `; the last try was refused for ${progress.refused}` : "";
  if (evictions.length > 0) return starting(`evict ${inTheWay}${lastTry}`, progress.step, evictions);
  const upkeep =
    refused === progress.refused
      ? undefined
      : noteProgress(
          node,
          { ...progress, refused },
          refused ? `eviction is refused for ${refused}` : "no eviction is refused any more",
        );
  if (inTheWay && now <= end)
    return {
      ...waiting(`draining until ${timestamp(end)}; waiting for ${inTheWay}`, end, context, WHILE_DRAINING),
      upkeep,
    };
  if (inTheWay && policy.whenDrainTimesOut === "hold")
    return { ...blocked(`the drain did not end within ${policy.timeouts.drain}; in the way: ${inTheWay}`), upkeep };
  return sendStep(progress, inTheWay, of, context);
}

export function letGo({ isOurCordon }: RepairProgress, node: Node, why: string): Move {
  // Whoever has come to work on the node since relies on the cordon, and will lift it.
  const upkeep = endRepair(node, isOurCordon && whoIsAtWork(node) === undefined, why);
  return { upkeep, progress: { state: "recovering", detail: upkeep.summary } };
}

/** An agent's conditions all read healthy just after a boot, so they get time to settle. */
function letGoOnceWell(progress: RepairProgress, { node, policy }: JudgedNode, { now }: StepContext): Move {
  const types = new Set(["Ready", ...watchedConditions(policy).map(({ type }) => type)]);
  const changes = (node.status?.conditions ?? []).flatMap(({ type, lastTransitionTime }) =>
    types.has(type) ? timeOf(lastTransitionTime) : [],
  );
  const until =
    Math.max(timeOf(progress.bootedAt), ...changes.filter((time) => !isInFuture(time, now))) +
    duration(policy.healthyFor).ms;
  if (now > until) return letGo(progress, node, "it is healthy again");
  return {
    progress: { state: "recovering", detail: `it is well, and is let go at ${timestamp(until)} if it stays so` },
    wakeUp: justAfter(until),
  };
}

function afterReboot(progress: RepairProgress, of: JudgedNode, context: StepContext): Move {
  const [{ node, policy, verdict }, { now }] = [of, context];
  const bootId = node.status?.nodeInfo?.bootID;
  const end = timeOf(progress.sentAt) + duration(policy.timeouts.reboot).ms;
  if (!progress.bootedAt && bootId && bootId !== progress.bootId)
    return {
      ...waiting("it has booted", end, context),
      upkeep: noteProgress(node, { ...progress, bootedAt: timestamp(now) }, "it has booted"),
    };
  if (verdict.state === "healthy" && (progress.bootedAt || now > end)) return letGoOnceWell(progress, of, context);
  if (now <= end)
    return waiting(
      progress.bootedAt ? "it has booted, and is not healthy yet" : "rebooting; waiting for a new boot ID",
      end,
      context,
    );
  if (verdict.state !== "unhealthy")
    return {
      progress: { state: "running", detail: "its reboot is over, and nothing follows until there is a verdict" },
    };
  if (progress.steps.includes("replace")) return beginStep("replace", progress, of, context);
  return givenUp(
    `${progress.bootedAt ? "the reboot did not cure it" : "it did not boot again"}, and it stays cordoned`,
  );
}

function afterTermination(progress: RepairProgress, of: JudgedNode, context: StepContext): Move {
  const { instance, group, replacedBy, sentAt } = progress;
  const [{ node, policy, verdict }, { state, replacements, now }] = [of, context];
  const end = timeOf(sentAt) + duration(policy.timeouts.replace).ms;
  if (replacedBy !== undefined) {
    const left = `it is replaced by ${replacedBy}, but its Node has not been deleted`;
    return now > end
      ? blocked(`${left}; run: kubectl delete node ${node.metadata.name}`)
      : { progress: { state: "recovering", detail: `${left} yet` }, wakeUp: justAfter(end) };
  }
  const successor = replacements.successors.get(instance)?.metadata.name;
  if (successor)
    return {
      upkeep: noteProgress(node, { ...progress, replacedBy: successor }, `replaced by ${successor}`),
      progress: { state: "recovering", detail: `it is replaced by ${successor}` },
    };
  // The pass that recorded the termination may have been killed before it sent it.
  const wasNeverSent =
    now > end && instanceOf(node, state) !== undefined && !isTerminating(instance, group, state) && !whoIsAtWork(node);
  if (wasNeverSent && !context.isDryRun)
    return verdict.state === "healthy"
      ? letGoOnceWell(progress, of, context)
      : givenUp(`instance ${instance} was not terminated, and that is never asked for twice`);
  const replacement = replacements.open.find((each) => each.instance === instance);
  return replacement ? awaitReplacement(replacement, policy, context) : {};
}

function dueMove(progress: RepairProgress, of: JudgedNode, context: StepContext): Move {
  const { node, verdict } = of;
  if (progress.sentAt) {
    const failure = context.failedWrites.get(writeKey(callFor(progress, node, context)));
    if (failure?.isRefusal)
      return {
        ...blocked(failure.why),
        upkeep: noteProgress(node, { ...progress, sentAt: undefined }, "the call was refused, so it may be sent later"),
      };
    return (progress.step === "reboot" ? afterReboot : afterTermination)(progress, of, context);
  }
  if (verdict.state === "healthy")
    return progress.bootedAt || progress.step === "cordon"
      ? letGoOnceWell(progress, of, context)
      : letGo(progress, node, "it has recovered");
  if (verdict.state !== "unhealthy")
    return {
      progress: { state: "running", detail: "it stays cordoned, and nothing follows until there is a verdict" },
    };
  return progress.step === "cordon" ? givenUp("it is cordoned") : drainAndSend(progress, of, context);
}

export const continueRepair = (progress: RepairProgress, of: JudgedNode, context: StepContext): Move => ({
  step: progress.step,
  ...dueMove(progress, of, context),
});
