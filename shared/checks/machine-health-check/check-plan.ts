import { isDeepStrictEqual } from "node:util";
import { wakeUpFor } from "../../health/evaluator.ts";
import { type CheckPlan, commonWarnings, isActive, reportVerdict } from "../../health/report.ts";
import { CLUSTER_API, CLUSTER_NAME, type Cluster, listsOf, listsPatch } from "../../objects/cluster-api.ts";
import { findCondition } from "../../objects/conditions.ts";
import type { MachineHealthCheck } from "../../objects/machine-health-check.ts";
import { describeObject, groupOf, label, ownerOf, pathOf, refOf } from "../../objects/metadata.ts";
import { earliest } from "../../values/time.ts";
import { type ClusterEvent, patch, patchStatus, taskOf, type Write } from "../../snapshot/writes.ts";
import type { MachineAssessment, MachineTarget } from "./assess.ts";
import * as conditions from "./conditions.ts";
import { type MachinePlan, type MachinePlanContext, planMachine } from "./machine-plan.ts";

function ownershipWrite(check: MachineHealthCheck, cluster: Cluster): Write | undefined {
  const wanted = ownerOf(cluster);
  const owners = check.metadata.ownerReferences ?? [];
  const at = owners.findIndex(
    ({ apiVersion, kind, name }) => groupOf(apiVersion) === CLUSTER_API && kind === wanted.kind && name === wanted.name,
  );
  const isOwned = at >= 0 && owners[at]?.apiVersion === wanted.apiVersion && owners[at]?.uid === wanted.uid;
  if (isOwned && label(check, CLUSTER_NAME) === wanted.name) return undefined;
  const ownerReferences = at < 0 ? [...owners, wanted] : owners.with(at, wanted);
  const metadata = { labels: { [CLUSTER_NAME]: wanted.name }, ownerReferences };
  return patch("management", check, { metadata }, `owner reference and label for Cluster ${wanted.name}`);
}

function statusWrite(
  { check, targets, tally, gate, remediator }: MachineAssessment,
  plans: MachinePlan[],
  { state, now }: MachinePlanContext,
): Write | undefined {
  const before = listsOf(check);
  const reported = findCondition(before.legacy, conditions.templateAvailable(undefined).type) !== undefined;
  const isNeeded = reported || plans.some((plan) => plan.templateFailure !== undefined);
  const changes = gate
    ? [
        conditions.remediationAllowed(gate),
        conditions.templateAvailable(isNeeded ? remediator?.templateFailure : undefined),
        conditions.requestAvailable(plans.find((plan) => plan.requestFailure !== undefined)?.requestFailure),
      ]
    : [];
  const after = conditions.applyChanges(before, changes, { object: check, hasModernList: state.hasModernList, now });
  const figures = {
    expectedMachines: tally.total,
    currentHealthy: tally.healthy,
    targets: targets.length > 0 ? targets.map(({ machine }) => machine.metadata.name) : null,
    ...(gate && {
      remediationsAllowed: gate.open ? gate.limit - gate.notHealthy : 0,
      observedGeneration: check.metadata.generation ?? null,
    }),
  };
  const stored: Record<string, unknown> = check.status ?? {};
  const differing = Object.entries(figures).filter(([key, value]) => !isDeepStrictEqual(stored[key] ?? null, value));
  const changed = conditions.describeChanges(changes, before, after);
  if (differing.length + changed.length === 0) return undefined;

  const status = { ...Object.fromEntries(differing), ...listsPatch(check.apiVersion, before, after) };
  const write = patchStatus(
    "management",
    check,
    status,
    [`${tally.healthy} of ${tally.total} healthy`, ...changed].join(", "),
  );
  const wasSaid = before.legacy.some(({ message }) => message === gate?.refusal);
  if (!gate || gate.open || tally.unhealthy === 0 || wasSaid) return write;
  const event = { type: "Warning", reason: "RemediationRestricted", message: gate.refusal } as const;
  return {
    ...write,
    events: [{ ...event, server: "management", about: refOf(check), occasion: write.resourceVersion }],
  };
}

/** Cluster API dropped this Event in v1.12. */
function detectedUnhealthy({ machine, node, verdict }: MachineTarget): ClusterEvent[] {
  if (verdict.state !== "pending") return [];
  const message = `Machine ${pathOf(machine.metadata)} has unhealthy Node ${node?.metadata.name ?? ""}`;
  const occasion = verdict.deadline;
  return [
    { server: "management", about: refOf(machine), type: "Normal", reason: "DetectedUnhealthy", message, occasion },
  ];
}

function warningsOf({ check, settings, gate, remediator, overlaps }: MachineAssessment): string[] {
  return [
    remediator?.templateFailure && `the remediation template cannot be used: ${remediator.templateFailure}`,
    remediator?.blueprint && remediator.requestsFailure && `requests cannot be listed: ${remediator.requestsFailure}`,
    ...commonWarnings(check, settings.nodeRules, overlaps),
    gate && gate.floor > 0 && `${gate.setting} starts above 0, so a lone fault is not repaired`,
    gate && gate.total > 0 && gate.limit < 1 && `${gate.setting} allows no repair among ${gate.total} Machines`,
  ].filter((warning) => typeof warning === "string");
}

export function planMachineCheck(assessment: MachineAssessment, context: MachinePlanContext): CheckPlan {
  const { check, standing, handedOver, targets, gate } = assessment;
  const active = isActive(assessment);
  const plans = active ? targets.map((target) => planMachine(target, assessment, context)) : [];
  // As upstream does, a check with a malformed threshold still gets its counts.
  const hasCounts = active || (standing.state === "invalid" && targets.length > 0);
  const own = hasCounts ? [statusWrite(assessment, plans, context), ownershipWrite(check, context.state.cluster)] : [];

  return {
    ref: refOf(check),
    standing,
    handedOver,
    gate,
    warnings: warningsOf(assessment),
    targets: targets.map(({ machine, verdict }, index) => ({
      kind: "Machine",
      name: machine.metadata.name,
      node: machine.status?.nodeRef?.name,
      ...reportVerdict(verdict),
      repair: plans[index]?.repair,
    })),
    tasks: [...taskOf("routine", describeObject(check), own), ...plans.flatMap(({ tasks }) => tasks)],
    notices: active && context.state.ruleSet === "v1beta1" ? targets.flatMap(detectedUnhealthy) : [],
    wakeUp: active ? earliest(targets.map(({ verdict }) => wakeUpFor(verdict))) : undefined,
  };
}
