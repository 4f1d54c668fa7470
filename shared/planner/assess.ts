import { type Claim, settleNodeOverlaps } from "../health/overlap.ts";
import { isActive } from "../health/report.ts";
import {
  applyGate,
  assessMachineChecks,
  canRepair,
  type MachineAssessment,
  nominate,
} from "../checks/machine-health-check/assess.ts";
import {
  assessNodeChecks,
  type NodeAssessment,
  type NodeContext,
  nodeContext,
  weigh,
} from "../checks/node-health-check/assess.ts";
import { chooseMoves, type Moves } from "../checks/node-health-check/moves.ts";
import { indexBy } from "../values/collections.ts";
import type { KubeObject } from "../objects/metadata.ts";
import type { Node } from "../objects/node.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";

/** What the checks of one cluster would do by their own rules. */
export interface Assessments {
  ofMachines: MachineAssessment[];
  ofNodes?: { assessments: NodeAssessment[]; context: NodeContext; moves: Moves } | undefined;
}

type Assessment = MachineAssessment | NodeAssessment;

/** A check that is paused or disabled decides nothing, but the repairs that it asked for are still going on. */
function yieldToIdleChecks(idle: Assessment[], others: Assessment[]): void {
  const repairers = new Map<Node | undefined, KubeObject>();
  for (const { check, targets = [] } of idle.filter((of) => !isActive(of)))
    for (const { node, underRepair } of targets) if (node && underRepair) repairers.set(node, check);
  for (const { targets = [] } of others)
    for (const target of targets) if (!target.underRepair) target.repairLeftTo ??= repairers.get(target.node);
}

export function assess(
  { clusterApi, medik8s, nodes: listed, deletedNodes, refusals }: Snapshot,
  now: number,
): Assessments {
  const nodes = listed && indexBy(listed, ({ metadata }) => metadata.name);
  const ofMachines = clusterApi ? assessMachineChecks(clusterApi, { ...clusterApi, nodes, deletedNodes, now }) : [];
  const context = medik8s && nodeContext(medik8s, nodes ?? new Map(), deletedNodes, now);
  const assessments = context ? assessNodeChecks(context) : [];

  if (context) {
    const claims: Claim<Assessment>[] = [
      ...assessments.filter(isActive).flatMap((of) =>
        (of.targets ?? []).map((target) => ({
          of,
          target,
          node: target.node.metadata.name,
          canRepair: Boolean(of.gate?.open) && !of.halt,
        })),
      ),
      ...ofMachines
        .filter(isActive)
        .flatMap((of) =>
          of.targets.flatMap((target) =>
            target.node && !target.leftTo
              ? { of, target, node: target.node.metadata.name, canRepair: canRepair(of) }
              : [],
          ),
        ),
    ];
    for (const changed of settleNodeOverlaps(claims)) {
      if ("tally" in changed) applyGate(changed);
      else weigh(changed, context);
    }
    yieldToIdleChecks(assessments, ofMachines);
    yieldToIdleChecks(ofMachines, assessments);
  }
  ofMachines.filter(isActive).forEach(nominate);
  return {
    ofMachines,
    ofNodes: context && { assessments, context, moves: chooseMoves(assessments, context, refusals) },
  };
}
