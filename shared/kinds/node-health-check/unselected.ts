// Requests whose node is deleted or no longer selected, or whose check is gone. Each is followed until it ends.
import type { CheckRecord } from "../../decide/contract/judging.ts";
import {
  hasEndedByItself,
  type KnownCheck,
  knownTypesOf,
  typesInUse,
  unseenRequests,
} from "../../decide/contract/known-checks.ts";
import type { OtherRepair, Proposal } from "../../decide/contract/proposal.ts";
import { type Check, nodeTarget, type Target } from "../../decide/contract/target.ts";
import { notJudged } from "../../model/health/evaluator.ts";
import { hasAnnotation, isDeleting, type KubeObject, label, type ObjectType } from "../../model/objects/metadata.ts";
import type { StatusEntry } from "../../model/objects/node-health-check.ts";
import { isControlPlane, type Node, NODE } from "../../model/objects/node.ts";
import { type RemediationObject, reports } from "../../model/objects/remediation.ts";
import type { Medik8sState } from "../../model/snapshot/snapshot.ts";
import { upkeepOf } from "../../model/snapshot/writes.ts";
import { concatenated, indexBy } from "../../values/collections.ts";
import { type NodeContext, otherEnforcerOf, ownRequests } from "./judge.ts";
import { giveUpLease, isHeldBy, leaseNameOf, nodeNameOfLease } from "./repair/lease.ts";
import { type NodeRecord, requestRemoval } from "./repair/node-record.ts";
import { FOR_CONTROL_PLANE, isOwnedBy, requestsByNode, TIMED_OUT } from "./repair/request.ts";
import { repairOf } from "./repair/running.ts";

interface Selection {
  check: Check;
  targets: Target[];
}

const isForControlPlane = (name: string, requests: RemediationObject[], { nodes }: NodeContext): boolean => {
  const node = nodes.get(name);
  return (node && isControlPlane(node)) || requests.some((request) => label(request, FOR_CONTROL_PLANE) !== undefined);
};

export function unselectedProposals({ check, targets }: Selection, context: NodeContext): Proposal[] {
  const unselected = new Set(context.requests.keys());
  if (unselected.size > 0) for (const { machine } of targets) unselected.delete(machine);
  const verdict = notJudged("the Node is gone, or no longer selected");
  return [...unselected].flatMap((name) => {
    const requests = ownRequests(name, check.object, context);
    const running = repairOf(requests, [], "running", context.now);
    if (!running) return [];
    const target = nodeTarget(check, context.nodes.get(name) ?? { ...NODE, metadata: { name } }, verdict);
    return { target: { ...target, isControlPlane: isForControlPlane(name, requests, context) }, verdict, running };
  });
}

/** The requests that no check owns, such as those made by hand. */
export function foreignRepairs(checks: Selection[], context: NodeContext): OtherRepair[] {
  // Once its Node is gone, nothing says whether a request made by hand was for a worker.
  const isOfUnknownRole = (name: string, { metadata }: RemediationObject): boolean =>
    context.hasBrakes && !context.nodes.has(name) && !metadata.ownerReferences?.length;
  return [...context.requests].flatMap(([machine, requests]) =>
    requests
      .filter((request) => !checks.some(({ check }) => isOwnedBy(request, check.object)))
      .map((request) => ({
        machine,
        isControlPlane: isForControlPlane(machine, [request], context) || isOfUnknownRole(machine, request),
        cause: { is: "other-repair", request },
      })),
  );
}

export function unseenRepairs(
  check: Check,
  named: readonly ObjectType[],
  nodes: () => string[],
  context: NodeContext,
): OtherRepair[] {
  const cause = unseenRequests(check, named, { ...context, listings: context.state.listings });
  return cause
    ? nodes().map((machine) => ({ machine, isControlPlane: isForControlPlane(machine, [], context), cause }))
    : [];
}

/** A remediator that deletes the Node on purpose is not done until it says so. */
const isAwaited = (request: RemediationObject): boolean =>
  reports(request, "PermanentNodeDeletionExpected", "True") && !reports(request, "Succeeded", "True");

/** Removes the requests that `isKept` does not keep, and then the lease. */
export function cleanUpUnselected(
  { check: { object: check }, targets }: Selection,
  entries: StatusEntry[],
  context: NodeContext,
  isKept: (request: RemediationObject, node: Node | undefined) => boolean = isAwaited,
): NodeRecord[] {
  const entryOf = indexBy(entries, ({ name }) => name);
  const leased = [...context.leases.values()].filter((lease) => isHeldBy(lease, check)).map(nodeNameOfLease);
  const names = new Set([...entryOf.keys(), ...context.requests.keys(), ...leased]);
  if (names.size > 0) for (const { machine } of targets) names.delete(machine);

  return [...names].map((name): NodeRecord => {
    const node = context.nodes.get(name);
    const lease = context.leases.get(leaseNameOf(name));
    if (!node && !context.deletedNodes.has(name)) return { upkeep: [], entry: entryOf.get(name) };
    const requests = ownRequests(name, check, context).filter((request) => !isDeleting(request));
    const ended = requests.filter((request) => !isKept(request, node));
    const isOver = ended.length === requests.length;
    const writes = [
      lease && isHeldBy(lease, check) && isOver ? giveUpLease(lease) : undefined,
      ...ended.map((request) => requestRemoval(request, check, "its Node is gone or no longer selected")),
    ];
    return { upkeep: upkeepOf("progress", `Node ${name}`, writes), entry: isOver ? undefined : entryOf.get(name) };
  });
}

export function nodeRequestTypes(
  check: KubeObject,
  named: readonly ObjectType[],
  context: NodeContext,
): KnownCheck["requestTypes"] {
  const open = concatenated([...context.requests.values()]).filter((request) => isOwnedBy(request, check));
  return typesInUse(named, knownTypesOf(context.known, check), open, context.state.listings, context.now);
}

/** A check that is deleted or malformed stays in the plan for as long as it has a request. */
export function recordMissingCheck(check: Check, context: NodeContext): CheckRecord[] {
  const requestTypes = nodeRequestTypes(check.object, [], context);
  const isKept = (request: RemediationObject, node: Node | undefined): boolean =>
    isAwaited(request) ||
    (node !== undefined && !hasAnnotation(request, TIMED_OUT) && !hasEndedByItself(request, node));
  const mayCleanUp = check.standing.state === "deleted" && otherEnforcerOf(context) === undefined;
  const upkeep = mayCleanUp
    ? cleanUpUnselected({ check, targets: [] }, [], context, isKept).flatMap((each) => each.upkeep)
    : [];
  return requestTypes.length + upkeep.length > 0
    ? [{ check, targets: () => [], warnings: [], upkeep, notices: () => [], requestTypes }]
    : [];
}

/** The nodes that some check still has an entry, a request or a lease for. */
export function nodesStillNamed(state: Medik8sState, known: KnownCheck[] = []): string[] {
  const checks = [...state.checks, ...known.map(({ ref: { name, ...type } }) => ({ ...type, metadata: { name } }))];
  const isOurs = (request: RemediationObject): boolean => checks.some((check) => isOwnedBy(request, check));
  return [
    ...state.checks.flatMap(({ status }) => status?.unhealthyNodes?.map(({ name }) => name) ?? []),
    ...[...requestsByNode(state.listings)].flatMap(([name, requests]) => (requests.some(isOurs) ? name : [])),
    ...(state.leases.items ?? [])
      .filter((lease) => checks.some((check) => isHeldBy(lease, check)))
      .map(nodeNameOfLease),
  ];
}
