import { onsetOf, wakeUpFor } from "../../health/evaluator.ts";
import type { Holds } from "../../health/repair.ts";
import { blocked, type CheckPlan, commonWarnings, reportVerdict } from "../../health/report.ts";
import { describeObject, isDeleting, label, refOf } from "../../objects/metadata.ts";
import { earliest, MINUTE } from "../../values/time.ts";
import { type ClusterEvent, taskOf } from "../../snapshot/writes.ts";
import { type NodeAssessment, type NodeContext, type NodeTarget, rivalOf } from "./assess.ts";
import { unreadTemplate } from "./disabled.ts";
import { planEscalation } from "./escalation.ts";
import { eventOn, warning } from "./events.ts";
import { reportLadder } from "./ladder.ts";
import { isHeldBy, renewal, renewalDue } from "./lease.ts";
import { EXCLUDED, type Moves } from "./moves.ts";
import type { NodePlan } from "./node-plan.ts";
import { planOrphans, planRecovery } from "./recovery.ts";
import { statusWrite } from "./status.ts";

/** The lease stays alive for as long as a remediator may be at work, even while escalation waits. */
function withRenewal(
  plan: NodePlan,
  { node, lease, requests, ladder }: NodeTarget,
  { check }: NodeAssessment,
  now: number,
): NodePlan {
  const isAtWork = requests.some((request) => !isDeleting(request));
  if (!lease || !isHeldBy(lease, check) || !ladder.current || !isAtWork || plan.tasks.length > 0) return plan;
  const write = renewal(lease, ladder.current.step, now);
  return {
    ...plan,
    tasks: taskOf("progress", describeObject(node), [write]),
    wakeUp: earliest([plan.wakeUp, write ? undefined : Math.max(renewalDue(lease), now + MINUTE / 2)]),
  };
}

function planNode(
  target: NodeTarget,
  assessment: NodeAssessment,
  context: NodeContext,
  { moves }: Moves,
  holds: Holds,
): NodePlan {
  const { verdict, entry, underRepair } = target;
  const { halt } = assessment;
  if (halt)
    return { tasks: [], entry, repair: verdict.state === "unhealthy" || underRepair ? blocked(halt.why) : undefined };
  const plan =
    verdict.state === "healthy"
      ? planRecovery(target, assessment, context)
      : planEscalation(moves.get(target), target, assessment, context, holds);
  return withRenewal(plan, target, assessment, context.now);
}

function noticesOf({ check, halt }: NodeAssessment, planned: [NodeTarget, NodePlan][]): ClusterEvent[] {
  if (halt) return halt.remark ? [eventOn(check, halt.remark, check.metadata.generation)] : [];
  const notices = new Map<string, ClusterEvent>();
  for (const [{ node, verdict }, { remark }] of planned) {
    if (verdict.state !== "unhealthy") continue;
    const ignored = `Node ${node.metadata.name} has exclude-from-remediation label with empty value, label will be ignored. Set value to 'true' to exclude node from remediation`;
    for (const each of [remark, label(node, EXCLUDED) === "" ? warning("InvalidNodeLabel", ignored) : undefined])
      if (each && !notices.has(each.message))
        notices.set(each.message, eventOn(check, each, onsetOf(verdict.symptoms)));
  }
  return [...notices.values()];
}

function warningsOf(
  { check, standing, halt, gate, overlaps, settings }: NodeAssessment,
  context: NodeContext,
): string[] {
  const unknownUpgrade = context.state.openShift.platform?.versions.failure;
  return [
    standing.state !== "observed" && rivalOf(context),
    standing.state !== "paused" && standing.state !== "disabled" && halt && `nothing is done, since ${halt.why}`,
    unreadTemplate(settings.steps, context.state.listings),
    unknownUpgrade && `an upgrade would go unnoticed: ${unknownUpgrade}`,
    ...commonWarnings(check, settings.rules, overlaps),
    gate && gate.total > 0 && gate.limit < 1 && `${gate.setting} allows no repair among ${gate.total} Nodes`,
  ].filter((text) => typeof text === "string");
}

export function planNodeCheck(assessment: NodeAssessment, context: NodeContext, moves: Moves, holds: Holds): CheckPlan {
  const { check, standing, handedOver, gate, halt, targets } = assessment;
  const { now } = context;
  const report = { ref: refOf(check), standing, handedOver, gate, warnings: warningsOf(assessment, context) };
  const storm = moves.storms.get(assessment);
  if (!targets || !storm) return { ...report, targets: [], tasks: [], notices: [] };

  const planned = targets.map((target): [NodeTarget, NodePlan] => [
    target,
    planNode(target, assessment, context, moves, holds),
  ]);
  const plans = [...planned.map(([, plan]) => plan), ...(halt ? [] : planOrphans(assessment, context))];
  const entries = halt ? (check.status?.unhealthyNodes ?? []) : plans.flatMap(({ entry }) => entry ?? []);
  // Nothing tells us when an upgrade ends.
  const retry = halt && plans.some(({ repair }) => repair) ? now + MINUTE : undefined;
  const timers = [
    storm.endsAt,
    ...targets.map(({ verdict }) => wakeUpFor(verdict)),
    ...plans.map(({ wakeUp }) => wakeUp),
  ];

  return {
    ...report,
    targets: planned.map(([{ node, verdict, ladder, lease }, { repair }]) => ({
      kind: "Node",
      name: node.metadata.name,
      node: node.metadata.name,
      ...reportVerdict(verdict),
      repair: repair && {
        ...repair,
        ladder: verdict.state === "healthy" ? undefined : reportLadder(ladder, lease, now),
      },
    })),
    tasks: [
      ...plans.flatMap(({ tasks }) => tasks),
      ...taskOf("routine", describeObject(check), [statusWrite(assessment, entries, storm, now)]),
    ],
    notices: noticesOf(assessment, planned),
    wakeUp: halt && standing.state === "paused" ? undefined : earliest([retry, ...timers]),
  };
}
