import type { KnownCheck } from "../../decide/contract/known-checks.ts";
import {
  conditionSymptoms,
  evaluate,
  HEALTHY,
  notJudged,
  type Symptom,
  type Verdict,
} from "../../model/health/evaluator.ts";
import { CONTROL_PLANE, listsOf, type Machine, REMEDIATE_MACHINE } from "../../model/objects/cluster-api.ts";
import { findCondition, hasStatus } from "../../model/objects/conditions.ts";
import { hasAnnotation, isDeleting, label } from "../../model/objects/metadata.ts";
import type { Node } from "../../model/objects/node.ts";
import { type ClusterApiState, decidingList, isInitialized, type Snapshot } from "../../model/snapshot/snapshot.ts";
import { joined } from "../../values/collections.ts";
import { describeTime, timeOf } from "../../values/time.ts";
import type { MachineCheckSettings } from "./settings.ts";

export interface MachineContext extends ClusterApiState {
  /** Absent when the Nodes were not read. */
  nodes: ReadonlyMap<string, Node> | undefined;
  deletedNodes: ReadonlySet<string>;
  now: number;
}

/** What proposing and recording need beyond that. */
export interface RepairContext extends MachineContext, Pick<Snapshot, "failedWrites"> {
  hasBrakes: boolean;
  serverNow: number;
  known: KnownCheck[];
}

/** Until the control plane is initialized there is no workload cluster to ask, and no Machine has a Node. */
const nodeNameOf = (machine: Machine, context: MachineContext): string | undefined =>
  isInitialized(context) ? machine.status?.nodeRef?.name : undefined;

export function nodeOf(machine: Machine, context: MachineContext): Node | undefined {
  const name = nodeNameOf(machine, context);
  return name === undefined ? undefined : context.nodes?.get(name);
}

function clusterNotReady(machine: Machine, context: MachineContext): string | undefined {
  if (!isInitialized(context) && label(machine, CONTROL_PLANE) === undefined)
    return "the control plane is not initialized yet";
  if (!hasStatus(decidingList(context.cluster, context), "InfrastructureReady", "True"))
    return "the cluster's infrastructure is not ready";
  return undefined;
}

function failureOf({ status }: Machine): string | undefined {
  if (status?.failureReason != null) return `FailureReason: ${status.failureReason}`;
  return status?.failureMessage == null ? undefined : `FailureMessage: ${status.failureMessage}`;
}

function startupSymptoms(
  machine: Machine,
  { startupTimeout: timeout }: MachineCheckSettings,
  context: MachineContext,
): Symptom[] {
  // Only a manifest lacks a creation time, and a Machine that was never created cannot be late.
  if (timeout.ms === 0 || !machine.metadata.creationTimestamp) return [];
  const ofCluster = decidingList(context.cluster, context);
  const milestones = [
    findCondition(ofCluster, "ControlPlaneInitialized"),
    findCondition(ofCluster, "InfrastructureReady"),
    findCondition(decidingList(machine, context), "InfrastructureReady"),
  ].flatMap((condition) => (condition?.status === "True" ? timeOf(condition.lastTransitionTime) : []));
  const since = Math.max(timeOf(machine.metadata.creationTimestamp), ...milestones);
  const evidence = `No Node since ${describeTime(since)}, startup timeout ${timeout.text}`;
  return [{ cause: "startup", evidence, since, timeout }];
}

const atOnce = (cause: Symptom["cause"], evidence: string, now: number): Symptom[] => [{ cause, evidence, since: now }];

export function judgeMachine(machine: Machine, settings: MachineCheckSettings, context: MachineContext): Verdict {
  const { now, ruleSet } = context;
  const nodeName = nodeNameOf(machine, context);
  const node = nodeOf(machine, context);
  const isDeleted = nodeName !== undefined && context.deletedNodes.has(nodeName);

  if (machine.malformed) return notJudged(`the Machine is malformed: ${machine.malformed}`);
  if (node?.malformed) return notJudged(`Node ${nodeName} is malformed: ${node.malformed}`);
  if (isInitialized(context) && !context.nodes) return notJudged("the cluster's Nodes are not known");
  if (nodeName !== undefined && !node && !isDeleted) return notJudged(`Node ${nodeName} was not read`);

  if (hasAnnotation(machine, REMEDIATE_MACHINE))
    return evaluate(atOnce("annotation", `Repair asked for with the ${REMEDIATE_MACHINE} annotation`, now), now);

  const deleted = isDeleted ? atOnce("node-deleted", `Node ${nodeName} has been deleted`, now) : undefined;
  if (ruleSet === "v1beta1") {
    const failure = failureOf(machine);
    const first = failure === undefined ? deleted : atOnce("failure", failure, now);
    if (first) return evaluate(first, now);
  }

  const notReady = clusterNotReady(machine, context);
  const idle = isDeleting(machine) ? "the Machine is being deleted" : node ? undefined : (notReady ?? "no Node yet");
  const otherwise = idle ? notJudged(idle) : HEALTHY;
  if (notReady) return otherwise;

  const ofMachine = conditionSymptoms("Machine", settings.machineRules, listsOf(machine).modern);
  const ofNode = node
    ? conditionSymptoms("Node", settings.nodeRules, node.status?.conditions)
    : (deleted ?? startupSymptoms(machine, settings, context));
  return evaluate(joined(ofMachine, ofNode), now, otherwise);
}
