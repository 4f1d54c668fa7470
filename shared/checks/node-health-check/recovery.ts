import { justAfter } from "../../health/evaluator.ts";
import { annotation, describeObject, hasAnnotation, isDeleting } from "../../objects/metadata.ts";
import { MEDIK8S, type NodeHealthCheck } from "../../objects/node-health-check.ts";
import type { RemediationObject } from "../../objects/remediation.ts";
import type { Medik8sState } from "../../snapshot/snapshot.ts";
import { earliest, timestamp, timestampSchema } from "../../values/time.ts";
import { remove, taskOf, type Write } from "../../snapshot/writes.ts";
import type { NodeAssessment, NodeContext, NodeTarget } from "./assess.ts";
import { eventOn, normal } from "./events.ts";
import { recordsOf, reports } from "./ladder.ts";
import { isHeldBy, leaseNameOf, nodeNameOfLease, release } from "./lease.ts";
import { annotate, type NodePlan } from "./node-plan.ts";
import { isOwnedBy, requestsByNode } from "./request.ts";

const CLEAR_SINCE = `${MEDIK8S}/healthy-delay`;
const CONFIRMED = `${MEDIK8S}/manually-confirmed-healthy`;

function removal(request: RemediationObject, check: NodeHealthCheck, why: string): Write {
  const remark = normal(
    "RemediationRemoved",
    `Deleted remediation CR of kind ${request.kind} with name ${request.metadata.name}`,
  );
  return { ...remove("workload", request, why), events: [eventOn(check, remark, request.metadata.uid)] };
}

/** A relapse starts the healthy delay afresh. */
export const forgetRecovery = ({ requests }: NodeTarget): Write[] =>
  requests
    .filter((request) => hasAnnotation(request, CLEAR_SINCE))
    .map((request) => annotate(request, CLEAR_SINCE, null, "the Node has relapsed"));

function delayed(
  request: RemediationObject,
  check: NodeHealthCheck,
  delay: number,
  now: number,
): { write?: Write; until?: number } {
  if (delay < 0) return {};
  const stamp = timestampSchema.safeParse(annotation(request, CLEAR_SINCE)).data;
  const until = Date.parse(stamp ?? timestamp(now)) + delay;
  if (delay === 0 || (stamp !== undefined && now >= until))
    return { write: removal(request, check, "the Node is healthy again") };
  return stamp === undefined
    ? { write: annotate(request, CLEAR_SINCE, timestamp(now), "start the healthy delay"), until }
    : { until };
}

export function planRecovery(target: NodeTarget, { check, settings }: NodeAssessment, context: NodeContext): NodePlan {
  const { node, requests, lease, entry, records } = target;
  const { now } = context;
  const isConfirmed = hasAnnotation(node, CONFIRMED);
  if (requests.length === 0) {
    const isSpent = isConfirmed && !context.requests.has(node.metadata.name);
    const writes = [
      lease && isHeldBy(lease, check) ? release(lease) : undefined,
      isSpent ? annotate(node, CONFIRMED, null, "its confirmation is spent") : undefined,
    ];
    return { tasks: writes.flatMap((write) => (write ? taskOf("progress", describeObject(node), [write]) : [])) };
  }

  const delay = isConfirmed ? 0 : settings.healthyDelay.ms;
  const outcomes = requests
    .filter((request) => !isDeleting(request))
    .map((request) => delayed(request, check, delay, now));
  const until = earliest(outcomes.map((outcome) => outcome.until));
  const awaitsPerson = delay < 0 && outcomes.length > 0;
  const detail = awaitsPerson
    ? `its requests stay until the Node is annotated ${CONFIRMED}`
    : until !== undefined
      ? `its requests stay until ${timestamp(until)}, the end of the healthy delay`
      : outcomes.length > 0
        ? "remove its requests"
        : "the remediator is cleaning up";
  return {
    tasks: outcomes.flatMap(({ write }) => taskOf("progress", describeObject(node), [write])),
    entry: {
      name: node.metadata.name,
      remediations: recordsOf(records, requests, undefined, now),
      conditionsHealthyTimestamp: entry?.conditionsHealthyTimestamp ?? timestamp(now),
      healthyDelayed: awaitsPerson || until !== undefined || undefined,
    },
    repair: { state: "recovering", detail },
    wakeUp: until === undefined ? undefined : justAfter(until),
  };
}

/** The nodes that some check still has an entry, a request or a lease for. */
export function nodesInCare({ checks, listings, leases }: Medik8sState): string[] {
  const isOurs = (request: RemediationObject): boolean => checks.some((check) => isOwnedBy(request, check));
  return [
    ...checks.flatMap(({ status }) => status?.unhealthyNodes?.map(({ name }) => name) ?? []),
    ...[...requestsByNode(checks, listings)].flatMap(([name, requests]) => (requests.some(isOurs) ? name : [])),
    ...(leases.items ?? []).filter((lease) => checks.some((check) => isHeldBy(lease, check))).map(nodeNameOfLease),
  ];
}

/** Cleans up after nodes that were deleted, or that the check no longer selects. */
export function planOrphans({ check, targets = [] }: NodeAssessment, context: NodeContext): NodePlan[] {
  const entries = new Map(check.status?.unhealthyNodes?.map((entry) => [entry.name, entry]));
  const leased = [...context.leases.values()].filter((lease) => isHeldBy(lease, check)).map(nodeNameOfLease);
  const names = new Set([...entries.keys(), ...context.requests.keys(), ...leased]);
  for (const { node } of targets) names.delete(node.metadata.name);

  return [...names].map((name): NodePlan => {
    const requests =
      context.requests.get(name)?.filter((request) => isOwnedBy(request, check) && !isDeleting(request)) ?? [];
    const isUnconfirmed = !context.nodes.has(name) && !context.deletedNodes.has(name);
    // A remediator that deletes the Node on purpose is not done until it says so.
    const isAwaited = (request: RemediationObject): boolean =>
      reports(request, "PermanentNodeDeletionExpected", "True") && !reports(request, "Succeeded", "True");
    if (isUnconfirmed) return { tasks: [], entry: entries.get(name) };

    const lease = context.leases.get(leaseNameOf(name));
    const isKept = requests.some(isAwaited);
    const writes = [
      lease && isHeldBy(lease, check) && !isKept ? release(lease) : undefined,
      ...requests
        .filter((request) => !isAwaited(request))
        .map((request) => removal(request, check, "its Node is gone or no longer selected")),
    ];
    return { tasks: taskOf("progress", `Node ${name}`, writes), entry: isKept ? entries.get(name) : undefined };
  });
}
