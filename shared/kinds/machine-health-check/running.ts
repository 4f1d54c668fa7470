// The repair that a Machine and its remediation requests show to be under way.
import * as conditions from "./conditions.ts";
import type { Repair } from "../../decide/contract/proposal.ts";
import { onsetOf } from "../../model/health/evaluator.ts";
import { listsOf, type Machine } from "../../model/objects/cluster-api.ts";
import { findCondition, hasStatus } from "../../model/objects/conditions.ts";
import { HEALTH } from "../../model/objects/machine-health-check.ts";
import { describeObject, isDeleting } from "../../model/objects/metadata.ts";
import { reports, startOf, type RemediationObject } from "../../model/objects/remediation.ts";
import { decidingList } from "../../model/snapshot/snapshot.ts";
import { timeOf } from "../../values/time.ts";
import { isMarked, ownerCondition, ownerMayAct, refusalOf } from "./owner.ts";
import type { RepairContext } from "./verdict.ts";
import type { MachineProposal } from "./proposal.ts";

/** Its conditions show that it has been healthy since a remediator was last asked. */
export function wasWellSinceAsked(machine: Machine, context: RepairContext): boolean {
  const [health, asked] = [HEALTH, conditions.EXTERNALLY_REMEDIATED].map((type) =>
    findCondition(listsOf(machine).modern, type),
  );
  const hasChanged =
    asked?.reason === conditions.WAITING && timeOf(health?.lastTransitionTime) > timeOf(asked.lastTransitionTime);
  return context.hasBrakes && (hasChanged || hasStatus(decidingList(machine, context), HEALTH, "True"));
}

/** A closed gate keeps a request after its Machine has recovered. The remediator is done with it, and will not act again. */
function isFromEarlierFault(
  request: RemediationObject,
  { target, verdict }: MachineProposal,
  context: RepairContext,
): boolean {
  if (!("symptoms" in verdict) || !wasWellSinceAsked(target.object, context)) return false;
  const created = startOf(request, context.now);
  const health = findCondition(decidingList(target.object, context), HEALTH);
  // The fault's own time may come from a wrong clock, so our word that it was well counts too.
  return (
    onsetOf(verdict.symptoms) > created || (health?.status === "True" && timeOf(health.lastTransitionTime) > created)
  );
}

export function runningRepair(
  proposal: MachineProposal,
  asksOwner: boolean,
  context: RepairContext,
): Repair | undefined {
  const { target, verdict, requests } = proposal;
  const machine = target.object;
  const request = requests[0];
  const { now } = context;
  if (request) {
    const occasion = request.metadata.uid ?? describeObject(request);
    const hasFailed = context.hasBrakes && reports(request, "Succeeded", "False");
    const hasFailedAgain = isFromEarlierFault(request, proposal, context) || (context.hasBrakes && isDeleting(request));
    return {
      since: startOf(request, now),
      occasion,
      state: hasFailedAgain ? "failed-again" : hasFailed ? "given-up" : "running",
      isOpen: true,
    };
  }
  const asked = ownerCondition(machine);
  if (!asked) return undefined;
  // An owner that has begun to delete the Machine may already call it remediated.
  const isRunning =
    (asksOwner && isMarked(listsOf(machine), context)) || (isDeleting(machine) && verdict.state === "unhealthy");
  if (!isRunning) return undefined;
  const since = asked.lastTransitionTime ? timeOf(asked.lastTransitionTime) : now;
  return {
    since,
    occasion: `${machine.metadata.uid ?? describeObject(machine)} ${asked.lastTransitionTime}`,
    state: refusalOf(machine) ? "refused" : "running",
    destroyedAt: refusalOf(machine) ? undefined : since,
    isOpen: ownerMayAct(machine),
  };
}
