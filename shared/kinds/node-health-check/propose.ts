// What a NodeHealthCheck would do for each node by its own rules, before the arbiter has its say.
import type { Proposal, Start } from "../../decide/contract/proposal.ts";
import type { Target } from "../../decide/contract/target.ts";
import { justAfter, type Verdict } from "../../model/health/evaluator.ts";
import { expiryOf, type Lease } from "../../model/objects/lease.ts";
import { describeObject, hasAnnotation, label, type Owner } from "../../model/objects/metadata.ts";
import { EXCLUDED, MEDIK8S, type NodeHealthCheck, type StatusEntry } from "../../model/objects/node-health-check.ts";
import { isControlPlane, type Node } from "../../model/objects/node.ts";
import { findTemplate, requestTypeOf, type RemediationObject } from "../../model/objects/remediation.ts";
import { create, type Write } from "../../model/snapshot/writes.ts";
import { perObject } from "../../values/cached.ts";
import { indexBy, mapDefined } from "../../values/collections.ts";
import { MINUTE, timestamp } from "../../values/time.ts";
import { checkStateOf, checkWait, wait, type CheckState, type Wait } from "./check-state.ts";
import { eventOn, normal, skipped } from "./events.ts";
import type { JudgedNodeCheck, NodeContext, NodeTarget } from "./judge.ts";
import { etcdObjection, machineOwners } from "./openshift.ts";
import { acquisition, isTaken, leaseNameOf, leaseNamespace } from "./repair/lease.ts";
import { requestFor, stemsFrom } from "./repair/request.ts";
import { repairOn, type NodeRepair } from "./repair/running.ts";
import type { Step } from "./settings.ts";

export const CONFIRMED = `${MEDIK8S}/manually-confirmed-healthy`;

export interface NodeProposal extends Omit<Proposal, "running">, NodeRepair {
  target: NodeTarget;
  lease: Lease | undefined;
  entry: StatusEntry | undefined;
  wait?: Wait | undefined;
}

export interface ProposedNodeCheck extends CheckState {
  targets: NodeTarget[];
  /** None for a healthy node of which nothing is left from a repair. */
  nodes: NodeProposal[];
}

export const controlPlaneWait = (name: string, now: number): Pick<Wait, "remark" | "wakeUp"> => ({
  remark: skipped(
    `Skipping remediation of ${name} for preventing control plane / etcd quorum loss, going to retry in a minute`,
  ),
  wakeUp: now + MINUTE,
});

/** Why this control-plane node may not have the turn, even if it is free. */
function controlPlaneDoubt(node: Node, { state, requests }: NodeContext): string | undefined {
  if (!isControlPlane(node) || requests.has(node.metadata.name)) return undefined;
  const unseen = [...state.listings.values()].find((listing) => !listing.items && listing.served)?.failure;
  return (
    (unseen && `another control-plane repair cannot be ruled out: ${unseen}`) ?? etcdObjection(state.openShift, node)
  );
}

const actionOn = perObject((template: RemediationObject) => `request a ${requestTypeOf(template).kind}`);

function requestInTheWay(
  node: Node,
  step: Step,
  check: NodeHealthCheck,
  template: RemediationObject,
  { requests }: NodeContext,
): RemediationObject | undefined {
  const others = requests.get(node.metadata.name);
  const own = others && describeObject(requestFor(node, check, template, []));
  return others?.find((other) => stemsFrom(other, step) || describeObject(other) === own);
}

function stepWrites(
  node: Node,
  step: Step,
  check: NodeHealthCheck,
  template: RemediationObject,
  owners: Owner[],
  { leases, now }: NodeContext,
): Write[] {
  const { name } = node.metadata;
  const request = create("workload", requestFor(node, check, template, owners), `from template ${step.template.name}`);
  const remark = normal("RemediationCreated", `Created remediation object for node ${name}`);
  const events = [eventOn(check, remark, [request.ref, now])];
  return [acquisition(leases.get(leaseNameOf(name)), node, check, step, now), { ...request, events }].filter(
    (write) => write !== undefined,
  );
}

function startOfStep(
  { target: { node }, lease }: NodeProposal,
  step: Step,
  check: NodeHealthCheck,
  context: NodeContext,
): Start | Wait {
  const { state, now } = context;
  const { name } = node.metadata;
  const doubt = controlPlaneDoubt(node, context);
  if (doubt !== undefined) return { ...wait(doubt), ...controlPlaneWait(name, now) };
  const lookup = findTemplate(state.listings, step.template);
  if (lookup.failure !== undefined) return wait(lookup.failure);
  const owners = machineOwners(state.openShift, node, lookup.template.metadata.namespace);
  if ("failure" in owners) return wait(owners.failure);

  const inTheWay = requestInTheWay(node, step, check, lookup.template, context);
  if (inTheWay) return wait(`${describeObject(inTheWay)} exists, and was not made for this step by this check`);
  if (lease && isTaken(lease, check, now)) {
    const remark = skipped(`Skipped remediation of node: ${name}, because node lease is already taken`);
    const why = `${lease.spec?.holderIdentity} holds the Node's lease until ${timestamp(expiryOf(lease))}`;
    return { ...wait(why, remark), wakeUp: justAfter(expiryOf(lease)) };
  }

  return {
    action: actionOn(lookup.template),
    effect: "reboot",
    leadsTo: "reboot",
    prerequisite: state.hasLeaseNamespace ? undefined : leaseNamespace,
    writes: stepWrites.bind(undefined, node, step, check, lookup.template, owners, context),
  };
}

/** Nothing if a step is running, if every step has ended, or if only another check finds the node unhealthy. */
function nextFor(state: NodeProposal, check: NodeHealthCheck, context: NodeContext): Start | Wait | undefined {
  const {
    target: { node, ownVerdict },
    ladder: { current },
  } = state;
  if (label(node, EXCLUDED) === "true")
    return wait(
      `the Node is labelled ${EXCLUDED}=true`,
      skipped(`Remediation skipped on node ${node.metadata.name}: node has Exclude from Remediation label`),
    );
  const isWanted = current && !current.request && (state.running || ownVerdict.state === "unhealthy");
  return isWanted ? startOfStep(state, current.step, check, context) : undefined;
}

export function proposeNodeRepairs(
  { check, targets }: JudgedNodeCheck,
  verdictOf: (target: Target) => Verdict,
  context: NodeContext,
): ProposedNodeCheck {
  const entries = indexBy(check.object.status?.unhealthyNodes ?? [], ({ name }) => name);
  const nodes = mapDefined(targets, (target): NodeProposal | undefined => {
    const { machine: name, node } = target;
    const verdict = verdictOf(target);
    const entry = entries.get(name);
    const lease = context.leases.size > 0 ? context.leases.get(leaseNameOf(name)) : undefined;
    const hasLeftovers = entry ?? lease ?? (context.requests.has(name) || hasAnnotation(node, CONFIRMED));
    if (verdict.state === "healthy" && !hasLeftovers) return undefined;
    const { running, requests, relapses, records, ladder } = repairOn(name, verdict, entry, check, context);
    return {
      target,
      verdict,
      running,
      requests,
      relapses,
      entry,
      records,
      ladder,
      lease,
      next: undefined,
      wait: undefined,
      blockedBy: undefined,
    };
  });
  const checkState = checkStateOf(check, nodes, context);
  const forAll = checkWait(checkState, context);
  for (const proposal of nodes) {
    const isHalted = checkState.halt && proposal.requests.length > 0;
    if (proposal.verdict.state !== "unhealthy" && !isHalted) continue;
    const next = forAll ?? nextFor(proposal, check.object, context);
    if (next && "cause" in next) [proposal.wait, proposal.blockedBy] = [next, next.cause];
    else proposal.next = next;
  }
  return { ...checkState, targets, nodes };
}
