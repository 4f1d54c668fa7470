// What each unhealthy node's check would do next, before any brake.
import { justAfter, onsetOf } from "../../health/evaluator.ts";
import { describeObject, label } from "../../objects/metadata.ts";
import { MEDIK8S } from "../../objects/node-health-check.ts";
import { findTemplate, type RemediationObject } from "../../objects/remediation.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import { MINUTE, timestamp } from "../../values/time.ts";
import { create, type Write, writeKey } from "../../snapshot/writes.ts";
import type { NodeAssessment, NodeContext, NodeTarget } from "./assess.ts";
import { unreadTemplate } from "./disabled.ts";
import { type Remark, skipped } from "./events.ts";
import { acquisition, expiryOf, isTaken } from "./lease.ts";
import { etcdObjection, machineOwners } from "./openshift.ts";
import type { Step } from "./settings.ts";
import { FOR_CONTROL_PLANE, isControlPlane, isOwnedBy, requestFor, stemsFrom } from "./request.ts";
import { evaluateStorm, type Storm } from "./storm.ts";

export const EXCLUDED = `${MEDIK8S}/exclude-from-remediation`;

interface Wait {
  move: "wait";
  why: string;
  remark?: Remark | undefined;
  wakeUp?: number;
  /** Creating the request failed, perhaps only on the way back, so it may exist. */
  mayHaveStarted?: boolean;
}

export type Move =
  | Wait
  | { move: "start"; lease: Write | undefined; request: Write }
  | { move: "run"; step: Step; request: RemediationObject }
  | { move: "give-up" };

export interface Moves {
  storms: Map<NodeAssessment, Storm>;
  moves: Map<NodeTarget, Move>;
}

const wait = (why: string, remark?: Remark): Wait => ({ move: "wait", why, remark });

function stormOf({ check, settings, gate, halt, disabled, targets = [] }: NodeAssessment, now: number): Storm {
  const conditions = check.status?.conditions ?? [];
  if (!gate || halt || disabled) return { conditions, active: false };
  const anyUnhealthy = targets.some(({ verdict }) => verdict.state === "unhealthy");
  return evaluateStorm(conditions, { cooldown: settings.stormCooldown, thresholdMet: gate.open, anyUnhealthy, now });
}

/** What stops every repair of a check, running ones from escalating too. */
function checkWait(
  { halt, standing, gate, healthy, settings }: NodeAssessment,
  storm: Storm,
  { state }: NodeContext,
): Wait | undefined {
  if (halt) return wait(halt.why);
  if (!gate || standing.state === "invalid" || standing.state === "disabled")
    return wait(`the check is ${standing.state}`);
  if (!gate.open) {
    const figures = `is ${healthy} and should equal or exceed ${gate.total - gate.limit}`;
    return wait(
      "the gate is closed",
      skipped(`Skipped remediation because the number of healthy nodes selected by the selector ${figures}`),
    );
  }
  if (storm.endsAt !== undefined)
    return wait(
      `the storm's cooldown lasts until ${timestamp(storm.endsAt)}`,
      skipped("Storm recovery active: skipping creation of new remediations"),
    );
  const unread = unreadTemplate(settings.steps, state.listings);
  return unread === undefined ? undefined : wait(unread);
}

/** The control-plane nodes that have a request, from any check's template. */
function controlPlaneUnderRepair({ requests, nodes }: NodeContext): Set<string> {
  const counts = ([name, ofNode]: [string, RemediationObject[]]): boolean => {
    const node = nodes.get(name);
    return (
      (node !== undefined && isControlPlane(node)) ||
      ofNode.some((request) => label(request, FOR_CONTROL_PLANE) !== undefined)
    );
  };
  return new Set([...requests].filter(counts).map(([name]) => name));
}

function controlPlaneWait({ node }: NodeTarget, busy: Set<string>, { state, now }: NodeContext): Wait | undefined {
  const { name } = node.metadata;
  if (!isControlPlane(node) || busy.has(name)) return undefined;
  const [other] = busy;
  const unseen = [...state.listings.values()].find((listing) => !listing.items && listing.served)?.failure;
  const why =
    (other && `control-plane nodes go one at a time, and ${other} is first`) ??
    (unseen && `another control-plane repair cannot be ruled out: ${unseen}`) ??
    etcdObjection(state.openShift, node);
  if (why === undefined) return undefined;
  const remark = skipped(
    `Skipping remediation of ${name} for preventing control plane / etcd quorum loss, going to retry in a minute`,
  );
  return { ...wait(why, remark), wakeUp: now + MINUTE };
}

function start(
  { node, lease, underRepair }: NodeTarget,
  step: Step,
  { check }: NodeAssessment,
  context: NodeContext,
  refusals: Snapshot["refusals"],
): Move {
  const { state, requests, now } = context;
  const { name } = node.metadata;
  const lookup = findTemplate(state.listings, step.template);
  if (lookup.failure !== undefined) return wait(lookup.failure);
  const owners = machineOwners(state.openShift, node, lookup.template.metadata.namespace);
  if ("failure" in owners) return wait(owners.failure);

  const body = requestFor(node, check, lookup.template, owners);
  const inTheWay = requests
    .get(name)
    ?.find((other) => stemsFrom(other, step) || describeObject(other) === describeObject(body));
  if (inTheWay) return wait(`${describeObject(inTheWay)} exists, and was not made for this step by this check`);
  // A paused or disabled check takes no part in overlaps, but its remediator is still at work.
  const repairer = state.checks.find((other) => requests.get(name)?.some((request) => isOwnedBy(request, other)));
  if (repairer && !underRepair) return wait(`${describeObject(repairer)} has already asked for its repair`);
  if (lease && isTaken(lease, check, now)) {
    const remark = skipped(`Skipped remediation of node: ${name}, because node lease is already taken`);
    const why = `${lease.spec?.holderIdentity} holds the Node's lease until ${timestamp(expiryOf(lease))}`;
    return { ...wait(why, remark), wakeUp: justAfter(expiryOf(lease)) };
  }

  const writes = {
    lease: acquisition(lease, node, check, step, now),
    request: create("workload", body, `from template ${step.template.name}`),
  };
  const failure = refusals.get(writeKey(writes.request));
  if (failure !== undefined) return { ...wait(failure), mayHaveStarted: true };
  const refusal = writes.lease && refusals.get(writeKey(writes.lease));
  return refusal === undefined ? { move: "start", ...writes } : wait(refusal);
}

/** Oldest fault first, across all checks, so that the same control-plane node goes first in every pass. */
export function chooseMoves(
  assessments: NodeAssessment[],
  context: NodeContext,
  refusals: Snapshot["refusals"],
): Moves {
  const storms = new Map(assessments.map((assessment) => [assessment, stormOf(assessment, context.now)]));
  const faults = [...storms].flatMap(([assessment, storm]) => {
    const stop = checkWait(assessment, storm, context);
    return (assessment.targets ?? []).flatMap((target) =>
      target.verdict.state === "unhealthy" ? { assessment, stop, target, since: onsetOf(target.verdict.symptoms) } : [],
    );
  });
  const busy = controlPlaneUnderRepair(context);

  const choose = ({ assessment, stop, target }: (typeof faults)[number]): Move => {
    const { node, ladder, repairLeftTo } = target;
    if (stop) return stop;
    if (label(node, EXCLUDED) === "true")
      return wait(
        `the Node is labelled ${EXCLUDED}=true`,
        skipped(`Remediation skipped on node ${node.metadata.name}: node has Exclude from Remediation label`),
      );
    if (repairLeftTo) return wait(`left to ${describeObject(repairLeftTo)}, which also covers it`);
    if (!ladder.current) return { move: "give-up" };
    const { step, request } = ladder.current;
    if (request) return { move: "run", step, request };
    return controlPlaneWait(target, busy, context) ?? start(target, step, assessment, context, refusals);
  };

  const moves = new Map<NodeTarget, Move>();
  for (const fault of faults.toSorted((a, b) => a.since - b.since)) {
    const { assessment, target } = fault;
    const move = choose(fault);
    moves.set(target, move);
    if (move.move === "start") target.candidate = { check: assessment.check, target: target.node, node: target.node };
    const takesTurn = move.move === "start" || (move.move === "wait" && move.mayHaveStarted);
    if (takesTurn && isControlPlane(target.node)) busy.add(target.node.metadata.name);
  }
  return { storms, moves };
}
