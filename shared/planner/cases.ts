// Puts the targets of both kinds of check in the one form that the brakes read.
import type { Case } from "../arbiter/brakes/brake.ts";
import { type Census, zoneOf } from "../arbiter/brakes/census.ts";
import type { MachineAssessment, MachineTarget } from "../checks/machine-health-check/assess.ts";
import { OWNER_REMEDIATED } from "../checks/machine-health-check/conditions.ts";
import type { NodeAssessment, NodeTarget } from "../checks/node-health-check/assess.ts";
import { startOf } from "../checks/node-health-check/ladder.ts";
import { isControlPlane } from "../checks/node-health-check/request.ts";
import { CLUSTER_API, CONTROL_PLANE, listsOf, type Machine } from "../objects/cluster-api.ts";
import { findCondition } from "../objects/conditions.ts";
import { describeObject, isDeleting, type KubeObject, label } from "../objects/metadata.ts";
import { timeOf } from "../values/time.ts";
import type { Assessments } from "./assess.ts";

const isOfControlPlane = (machine: Machine): boolean => label(machine, CONTROL_PLANE) !== undefined;

const poolOf = (machine: Machine, check: KubeObject): string =>
  label(machine, `${CLUSTER_API}/deployment-name`) ??
  (isOfControlPlane(machine) ? "control-plane" : check.metadata.name);

function machineRepair(
  { machine, request, underRepair, verdict }: MachineTarget,
  { remediator }: MachineAssessment,
  now: number,
): Case["repair"] {
  if (request)
    return {
      since: startOf(request, now),
      occasion: request.metadata.uid ?? describeObject(request),
      isGivenUp: false,
    };
  const { modern, legacy } = listsOf(machine);
  const asked = findCondition(modern, OWNER_REMEDIATED) ?? findCondition(legacy, OWNER_REMEDIATED);
  // An owner that has begun to delete the Machine may already call it remediated.
  const isRunning = (underRepair && !remediator) || (isDeleting(machine) && verdict.state === "unhealthy");
  if (!asked || !isRunning) return undefined;
  const since = asked.lastTransitionTime ? timeOf(asked.lastTransitionTime) : now;
  return { since, occasion: machine.metadata.uid ?? describeObject(machine), isGivenUp: false };
}

function nodeRepair({ requests, records, ladder }: NodeTarget, now: number): Case["repair"] {
  const [first] = [
    ...records.map(({ started, resource }) => ({ since: timeOf(started), occasion: resource.uid ?? started })),
    ...requests.map((request) => ({
      since: startOf(request, now),
      occasion: request.metadata.uid ?? describeObject(request),
    })),
  ].sort((a, b) => a.since - b.since);
  // A first step whose request has gone starts anew.
  const hasBegun = requests.length > 0 || ladder.current !== ladder.rungs[0];
  return first && hasBegun ? { ...first, isGivenUp: !ladder.current } : undefined;
}

/** Healthy targets are left out, unless they are under repair or are named by `also`. */
export function casesOf({ ofMachines, ofNodes }: Assessments, census: Census, now: number, also?: string): Case[] {
  const matters = ({ verdict, underRepair, node }: MachineTarget | NodeTarget): boolean =>
    verdict.state !== "healthy" || underRepair || (also !== undefined && node?.metadata.name === also);
  const common = (
    { check, handedOver, targets = [] }: MachineAssessment | NodeAssessment,
    of: MachineTarget | NodeTarget,
  ) => ({
    check,
    checkSize: targets.length,
    handedOver,
    node: of.node,
    verdict: of.verdict,
    candidate: of.candidate,
  });
  const machines = ofMachines.flatMap((assessment) =>
    assessment.targets
      .filter((of) => matters(of) || of.machine.metadata.name === also)
      .map((of): Case => ({
        ...common(assessment, of),
        target: of.machine,
        subject: describeObject(of.machine),
        nodeName: of.machine.status?.nodeRef?.name,
        zone: census.zoneOfMachine(of.machine),
        pool: poolOf(of.machine, assessment.check),
        isControlPlane: isOfControlPlane(of.machine),
        repair: machineRepair(of, assessment, now),
      })),
  );
  const nodes = (ofNodes?.assessments ?? []).flatMap((assessment) =>
    (assessment.targets ?? []).filter(matters).map((of): Case => ({
      ...common(assessment, of),
      target: of.node,
      subject: describeObject(of.node),
      nodeName: of.node.metadata.name,
      zone: zoneOf(of.node),
      pool: assessment.check.metadata.name,
      isControlPlane: isControlPlane(of.node),
      repair: nodeRepair(of, now),
    })),
  );
  return [...machines, ...nodes];
}

export function lastGoodStarts({ ofMachines }: Assessments): Map<string, number> {
  const starts = new Map<string, number>();
  for (const { check, targets } of ofMachines)
    for (const { machine } of targets.filter(({ node }) => node)) {
      const pool = poolOf(machine, check);
      starts.set(pool, Math.max(starts.get(pool) ?? -Infinity, timeOf(machine.metadata.creationTimestamp)));
    }
  return starts;
}
