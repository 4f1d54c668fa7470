import { RANK, type Verdict } from "../../health/evaluator.ts";
import type { Contender } from "../../health/overlap.ts";
import type { Candidate } from "../../health/repair.ts";
import { isActive, type Standing } from "../../health/report.ts";
import { type Cluster, type Machine, PAUSED, SKIP_REMEDIATION } from "../../objects/cluster-api.ts";
import { groupBy } from "../../values/collections.ts";
import { hasStatus } from "../../objects/conditions.ts";
import type { MachineHealthCheck } from "../../objects/machine-health-check.ts";
import { annotation, byName, describeObject, hasAnnotation, isDeleting, MANAGED } from "../../objects/metadata.ts";
import type { Node } from "../../objects/node.ts";
import type { RemediationObject } from "../../objects/remediation.ts";
import { selectorFault, selectorOver } from "../../objects/selector.ts";
import type { ClusterApiState } from "../../snapshot/snapshot.ts";
import { belongsToOwner, HEALTH } from "./conditions.ts";
import { type MachineGate, machineGate, type Tally } from "./gate.ts";
import { type MachineCheckSettings, machineCheckSettings } from "./settings.ts";
import { type Remediator, remediatorOf } from "./request.ts";
import { decidingList, judgeMachine, type MachineContext, nodeOf } from "./verdict.ts";

export interface MachineTarget extends Contender {
  machine: Machine;
  node: Node | undefined;
  request: RemediationObject | undefined;
  /** Another check that selects this Machine, and writes it in this one's place. */
  leftTo?: MachineHealthCheck;
  candidate?: Candidate;
}

/** What a check's own rules say, before any brake. */
export interface MachineAssessment {
  check: MachineHealthCheck;
  settings: MachineCheckSettings;
  standing: Standing;
  handedOver: boolean;
  targets: MachineTarget[];
  tally: Tally;
  /** Absent if the threshold is malformed. */
  gate: MachineGate | undefined;
  remediator: Remediator | undefined;
  overlaps: Set<string>;
}

export const isHandedOver = (check: MachineHealthCheck): boolean =>
  hasAnnotation(check, PAUSED) && annotation(check, MANAGED) === "true";

function standingOf(check: MachineHealthCheck, cluster: Cluster): Standing {
  if (cluster.spec?.paused) return { state: "paused", why: "the Cluster has spec.paused set" };
  if (isHandedOver(check)) return { state: "managed" };
  if (hasAnnotation(check, PAUSED)) return { state: "paused", why: `it has the ${PAUSED} annotation` };
  const missing = `${PAUSED}${annotation(check, MANAGED) === "true" ? "" : ` and ${MANAGED}=true`}`;
  return {
    state: "observed",
    why: `Cluster API's controller still runs it; hand it over with "fleet-medic adopt", or annotate it ${missing}`,
  };
}

export function applyGate(assessment: MachineAssessment): void {
  const count = (state: Verdict["state"]): number =>
    assessment.targets.filter(({ verdict }) => verdict.state === state).length;
  assessment.tally = { total: assessment.targets.length, healthy: count("healthy"), unhealthy: count("unhealthy") };
  const gate = machineGate(assessment.settings, assessment.tally);
  if (!("fault" in gate)) assessment.gate = gate;
  else if (assessment.standing.state !== "paused") assessment.standing = { state: "invalid", why: gate.fault };
}

export const canRepair = ({ gate, remediator }: MachineAssessment): boolean =>
  Boolean(gate?.open && (!remediator || (remediator.blueprint && remediator.requests)));

/** Checks that share a Machine give it one verdict, and one of them writes it. */
function settleOverlaps(assessments: MachineAssessment[]): void {
  const claims = assessments.filter(isActive).flatMap((of) => of.targets.map((target) => ({ of, target })));
  const precedence = ({ of, target }: (typeof claims)[number]): number =>
    RANK[target.verdict.state] * 4 + (target.underRepair ? 0 : 2) + (canRepair(of) ? 0 : 1);
  const changed = new Set<MachineAssessment>();

  for (const rivals of groupBy(claims, ({ target }) => target.machine).values()) {
    if (rivals.length < 2) continue;
    const ranked = rivals.toSorted((a, b) => precedence(a) - precedence(b));
    // A check that upstream still runs writes the Machine whatever we do, so we stand back.
    const winner = ranked.find(({ of }) => !of.handedOver) ?? ranked[0];
    if (!winner) continue;
    for (const { of, target } of rivals.filter((rival) => rival !== winner)) {
      target.leftTo = winner.of.check;
      if (RANK[winner.target.verdict.state] < RANK[target.verdict.state]) target.verdict = winner.target.verdict;
      winner.target.underRepair ||= target.underRepair && of.handedOver === winner.of.handedOver;
      of.overlaps.add(describeObject(winner.of.check));
      winner.of.overlaps.add(describeObject(of.check));
      changed.add(of);
    }
  }
  changed.forEach(applyGate);
}

export function nominate(assessment: MachineAssessment): void {
  const { check, targets } = assessment;
  if (!canRepair(assessment)) return;
  for (const target of targets) {
    const { machine, node, verdict, underRepair, leftTo, repairLeftTo } = target;
    if (verdict.state === "unhealthy" && !underRepair && !leftTo && !repairLeftTo && !isDeleting(machine))
      target.candidate = { check, target: machine, node };
  }
}

export function assessMachineChecks(state: ClusterApiState, context: MachineContext): MachineAssessment[] {
  const watched = (machine: Machine): boolean =>
    !hasAnnotation(machine, PAUSED) && !hasAnnotation(machine, SKIP_REMEDIATION);
  const select = selectorOver(state.machines.filter(watched).sort(byName));
  const askedOwner = (machine: Machine): boolean =>
    belongsToOwner(decidingList(machine, state)) && !hasStatus(decidingList(machine, state), HEALTH, "True");

  const assessments = state.checks.toSorted(byName).map((check) => {
    const settings = machineCheckSettings(check);
    const fault = selectorFault(settings.selector);
    const remediator = settings.template && remediatorOf(state.listings, settings.template);
    const targets = (fault ? [] : select(settings.selector)).map((machine): MachineTarget => {
      const request = remediator?.requests?.get(machine.metadata.name);
      const verdict = judgeMachine(machine, settings, context);
      const underRepair = remediator ? request !== undefined : askedOwner(machine);
      return { machine, node: nodeOf(machine, context), verdict, request, underRepair };
    });
    const assessment: MachineAssessment = {
      check,
      settings,
      standing: fault ? { state: "invalid", why: `spec.selector: ${fault}` } : standingOf(check, state.cluster),
      handedOver: isHandedOver(check),
      targets,
      tally: { total: 0, healthy: 0, unhealthy: 0 },
      gate: undefined,
      remediator,
      overlaps: new Set(),
    };
    if (!fault) applyGate(assessment);
    return assessment;
  });
  settleOverlaps(assessments);
  return assessments;
}
