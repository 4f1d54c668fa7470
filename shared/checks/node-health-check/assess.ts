import { conditionSymptoms, evaluate, HEALTHY, notJudged, onsetOf, type Verdict } from "../../health/evaluator.ts";
import type { Contender } from "../../health/overlap.ts";
import type { Candidate } from "../../health/repair.ts";
import type { GateReport, Standing } from "../../health/report.ts";
import { indexBy } from "../../values/collections.ts";
import { type Lease, OPERATOR_LEASE } from "../../objects/lease.ts";
import { byName } from "../../objects/metadata.ts";
import type { NodeHealthCheck, StatusEntry, StepRecord } from "../../objects/node-health-check.ts";
import type { Node } from "../../objects/node.ts";
import { listingOf, type RemediationObject } from "../../objects/remediation.ts";
import { selectorFault, selectorOver } from "../../objects/selector.ts";
import type { Medik8sState } from "../../snapshot/snapshot.ts";
import { CONFLICT, type Disabled, disabledBy, stillDisabled } from "./disabled.ts";
import { postponed, type Remark } from "./events.ts";
import { nodeGate } from "./gate.ts";
import { type Ladder, ladderOf, recordsInForce } from "./ladder.ts";
import { expiryOf, leaseNameOf } from "./lease.ts";
import { isLeftToTerminationCheck, isUpgrading } from "./openshift.ts";
import { type NodeCheckSettings, nodeCheckSettings } from "./settings.ts";
import { isOwnedBy, requestsByNode, requestTypesOf } from "./request.ts";

export interface NodeContext {
  state: Medik8sState;
  nodes: ReadonlyMap<string, Node>;
  deletedNodes: ReadonlySet<string>;
  /** Everybody's requests, by node. */
  requests: ReadonlyMap<string, RemediationObject[]>;
  leases: ReadonlyMap<string, Lease>;
  now: number;
}

export interface NodeTarget extends Contender {
  node: Node;
  /** This check's own. */
  requests: RemediationObject[];
  lease: Lease | undefined;
  entry: StatusEntry | undefined;
  records: StepRecord[];
  ladder: Ladder;
  candidate?: Candidate;
}

/** Why a check does nothing at all but count. */
export interface Halt {
  why: string;
  remark?: Remark;
}

/** What a check's own rules say, before any brake. */
export interface NodeAssessment {
  check: NodeHealthCheck;
  settings: NodeCheckSettings;
  standing: Standing;
  handedOver: boolean;
  /** Absent if the selector is malformed. */
  targets: NodeTarget[] | undefined;
  disabled: Disabled | undefined;
  halt: Halt | undefined;
  healthy: number;
  gate: GateReport | undefined;
  overlaps: Set<string>;
}

export function nodeContext(
  state: Medik8sState,
  nodes: NodeContext["nodes"],
  deletedNodes: NodeContext["deletedNodes"],
  now: number,
): NodeContext {
  const leases = indexBy(state.leases.items ?? [], ({ metadata }) => metadata.name);
  return { state, nodes, deletedNodes, requests: requestsByNode(state.checks, state.listings), leases, now };
}

/** A lapsed Lease counts too: it lapses when the operator's own node dies, just as repairs begin. */
export function rivalOf({ state: { operatorLeases, enforcedAs }, now }: NodeContext): string | undefined {
  if (!operatorLeases.items)
    return `the medik8s operator may still run, since Leases cannot be listed: ${operatorLeases.failure}`;
  const [lease] = operatorLeases.items;
  if (!lease) return enforcedAs && `this API server's NodeHealthChecks are enforced under the name ${enforcedAs}`;
  const finish = `uninstall the operator and its webhook, then run: kubectl delete lease -n ${lease.metadata.namespace} ${OPERATOR_LEASE}`;
  return `the medik8s operator's leader Lease ${now <= expiryOf(lease) ? "is live" : "has lapsed, but exists"}; to take over, ${finish}`;
}

function judgeNode(node: Node, { rules }: NodeCheckSettings, { state, now }: NodeContext): Verdict {
  if (node.malformed) return notJudged(`the Node is malformed: ${node.malformed}`);
  const verdict = evaluate(conditionSymptoms("Node", rules, node.status?.conditions), now);
  return verdict.state === "unhealthy" && isLeftToTerminationCheck(state.openShift, node) ? HEALTHY : verdict;
}

function targetOf(
  node: Node,
  check: NodeHealthCheck,
  settings: NodeCheckSettings,
  entry: StatusEntry | undefined,
  context: NodeContext,
): NodeTarget {
  const { name } = node.metadata;
  const verdict = judgeNode(node, settings, context);
  const requests = context.requests.get(name)?.filter((request) => isOwnedBy(request, check)) ?? [];
  const onset = verdict.state === "unhealthy" ? onsetOf(verdict.symptoms) : undefined;
  const records = recordsInForce(settings.steps, entry?.remediations ?? [], requests, onset);
  const ladder = ladderOf(settings.steps, records, requests);
  return {
    node,
    verdict,
    requests,
    entry,
    records,
    ladder,
    lease: context.leases.get(leaseNameOf(name)),
    underRepair: requests.length > 0,
  };
}

function haltOf({ check, settings, disabled, targets = [] }: NodeAssessment, { state }: NodeContext): Halt | undefined {
  if (disabled?.reason === CONFLICT) return { why: disabled.message };
  const unhealthy = targets.filter(({ verdict }) => verdict.state === "unhealthy").map(({ node }) => node);
  if (isUpgrading(state.openShift, unhealthy))
    return { why: "the cluster is being upgraded", remark: postponed("ongoing cluster upgrade") };
  if (settings.pauseRequests.length > 0) return { why: "the check is paused", remark: postponed("pause requests") };
  const unread = [
    ...requestTypesOf(check)
      .map((type) => listingOf(state.listings, type))
      .map((listing) => (!listing.items && listing.served ? listing.failure : undefined)),
    state.leases.failure,
    state.openShift.machineApi?.checks.failure,
  ].find((failure) => failure !== undefined);
  return unread === undefined ? undefined : { why: `what is already under way cannot be seen: ${unread}` };
}

/** Counts, applies the gate and says who acts on the check. Run again when an overlap changes a verdict. */
export function weigh(assessment: NodeAssessment, context: NodeContext): void {
  const { check, settings, disabled, targets } = assessment;
  if (!targets) return;
  assessment.healthy = targets.filter(
    ({ verdict, requests }) => verdict.state === "healthy" && requests.length === 0,
  ).length;
  const gate = nodeGate(check.spec, targets.length, assessment.healthy);
  assessment.gate = "fault" in gate ? undefined : gate;
  assessment.halt = haltOf(assessment, context);

  const rival = rivalOf(context);
  if ("fault" in gate) assessment.standing = { state: "invalid", why: gate.fault };
  else if (settings.steps.length === 0)
    assessment.standing = { state: "invalid", why: "it names no remediation template" };
  else if (disabled) assessment.standing = { state: "disabled", why: disabled.message };
  else if (settings.pauseRequests.length > 0)
    assessment.standing = { state: "paused", why: `pauseRequests: ${settings.pauseRequests.join(", ")}` };
  else assessment.standing = rival ? { state: "observed", why: rival } : { state: "managed" };
}

export function assessNodeChecks(context: NodeContext): NodeAssessment[] {
  const select = selectorOver([...context.nodes.values()].sort(byName));
  return context.state.checks.toSorted(byName).map((check) => {
    const settings = nodeCheckSettings(check);
    const fault = selectorFault(settings.selector);
    const entries = indexBy(check.status?.unhealthyNodes ?? [], ({ name }) => name);
    const assessment: NodeAssessment = {
      check,
      settings,
      standing: { state: "invalid", why: `spec.selector: ${fault}` },
      handedOver: rivalOf(context) === undefined,
      targets: fault
        ? undefined
        : select(settings.selector).map((node) =>
            targetOf(node, check, settings, entries.get(node.metadata.name), context),
          ),
      disabled: disabledBy(settings.steps, context.state) ?? stillDisabled(check, settings.steps, context.state),
      halt: undefined,
      healthy: 0,
      gate: undefined,
      overlaps: new Set(),
    };
    weigh(assessment, context);
    return assessment;
  });
}
