// What guards and steps know of one node.
import type { Replacement } from "../../../decide/contract/known-checks.ts";
import type { Verdict } from "../../../model/health/evaluator.ts";
import type { SuspectOf } from "../../../model/health/faults.ts";
import type { Node } from "../../../model/objects/node.ts";
import type { Policy, PolicyStep } from "../../../model/objects/policy.ts";
import type { Control } from "../../../model/snapshot/controls.ts";
import type { PolicyState, Snapshot } from "../../../model/snapshot/snapshot.ts";
import type { DiagnosisContext } from "../diagnosis/diagnose.ts";
import type { KnownInstances } from "../diagnosis/instances.ts";
import type { RuleMatch } from "../diagnosis/rules.ts";
import type { NodeInCloud } from "./cloud-facts.ts";
import type { RepairProgress } from "./progress.ts";

export interface CloudContext {
  state: PolicyState;
  isDryRun: boolean;
  /** The Nodes that name each instance. */
  nodesOf(this: void, instance: string): Node[];
  now: number;
}

export interface PolicyContext extends CloudContext, Pick<Snapshot, "failedWrites"> {
  replacements: Replacements;
  instances: KnownInstances;
  orders: DiagnosisContext["orders"];
  /** Those in force for this cluster. */
  approvals: Control[];
  suspectOf: SuspectOf;
  /** The Nodes that wait cordoned for scheduled events, if no more should. */
  waitingForEvents(this: void): string[] | undefined;
  /** Of this stack. */
  stage?: string | undefined;
}

export interface Replacements {
  /** Those still to be remembered. */
  open: Replacement[];
  /** By old instance: the new Node, or whoever has made do without one. */
  successors: ReadonlyMap<string, string>;
}

export interface NodeView extends PolicyContext, NodeInCloud {
  node: Node;
  policy: Policy;
  verdict: Verdict;
  /** The rules that match it and whose time has run out. */
  overdue: RuleMatch[];
  recorded: RepairProgress | undefined;
}

/** A fault that may be a broken detector's must not choose the steps for a real one, so it counts only if there is none. */
export function decidingFaults({ node, overdue, suspectOf }: NodeView): RuleMatch[] {
  const believed = overdue.filter(({ symptom }) => suspectOf(node, symptom) === undefined);
  return believed.length > 0 ? believed : overdue;
}

export const asksFor = (step: PolicyStep, view: NodeView): boolean =>
  decidingFaults(view).some(({ steps }) => steps.includes(step));
