import type { Holds } from "../../health/repair.ts";
import { blocked, held, type RepairReport } from "../../health/report.ts";
import { listsOf, listsPatch } from "../../objects/cluster-api.ts";
import { findCondition } from "../../objects/conditions.ts";
import { describeObject, describeRef, isDeleting, pathOf, refOf } from "../../objects/metadata.ts";
import type { ClusterApiState, Snapshot } from "../../snapshot/snapshot.ts";
import {
  type ClusterEvent,
  create,
  patchStatus,
  remove,
  type Task,
  taskOf,
  type Write,
  writeKey,
} from "../../snapshot/writes.ts";
import type { MachineAssessment, MachineTarget } from "./assess.ts";
import * as conditions from "./conditions.ts";
import { type Remediator, requestFor } from "./request.ts";
import { decidingList } from "./verdict.ts";

export interface MachinePlanContext {
  state: ClusterApiState;
  refusals: Snapshot["refusals"];
  holds: Holds;
  now: number;
}

export interface MachinePlan {
  tasks: Task[];
  repair?: RepairReport | undefined;
  templateFailure?: string | undefined;
  requestFailure?: string | undefined;
}

/** What to do about one Machine: the conditions to set, and then perhaps a write to its request. */
interface Decision extends Omit<MachinePlan, "tasks"> {
  changes: conditions.Change[];
  request?: Write | undefined;
}

function askRemediator(
  { machine }: MachineTarget,
  { check }: MachineAssessment,
  remediator: Remediator,
  { refusals }: MachinePlanContext,
): Decision {
  const { ref, templateFailure, requestsFailure } = remediator;
  if (templateFailure !== undefined)
    return {
      changes: [conditions.templateNotFound(describeRef(ref))],
      repair: blocked(templateFailure),
      templateFailure,
    };
  if (requestsFailure !== undefined)
    return { changes: [], repair: blocked(requestsFailure), requestFailure: requestsFailure };

  const request = create(
    "management",
    requestFor(machine, check.spec.clusterName, remediator),
    `from template ${ref.name}`,
  );
  const refusal = refusals.get(writeKey(request));
  if (refusal !== undefined)
    return { changes: [conditions.creationFailed], repair: blocked(refusal), requestFailure: refusal };

  // A recorded failure stays until a create succeeds, so that each new try does not rewrite the Machine twice.
  const recorded = findCondition(listsOf(machine).modern, conditions.EXTERNALLY_REMEDIATED);
  const changes = recorded?.reason === conditions.CREATION_FAILED ? [] : [conditions.waitingForRemediator];
  return { changes, request, repair: { state: "starting", detail: `request a ${request.ref.kind}` } };
}

function decideRepair(target: MachineTarget, assessment: MachineAssessment, context: MachinePlanContext): Decision {
  const { machine, request, underRepair, candidate, repairLeftTo } = target;
  const { gate, remediator } = assessment;
  const holds = candidate && context.holds.get(candidate);
  const ownerAsked = remediator ? [] : [conditions.waitingForOwner(listsOf(machine))];

  if (isDeleting(machine)) return { changes: [], repair: { state: "running", detail: "the Machine is being deleted" } };
  if (underRepair) {
    const detail = request ? `${describeObject(request)} was requested` : "its repair has been asked for";
    const changes = request ? [conditions.waitingForRemediator] : ownerAsked;
    return { changes: gate?.open ? changes : [], repair: { state: "running", detail } };
  }
  if (repairLeftTo)
    return { changes: [], repair: blocked(`left to ${describeObject(repairLeftTo)}, which also covers it`) };
  if (!gate?.open) return { changes: [], repair: blocked("the gate is closed") };
  if (holds) return { changes: [], repair: held(holds) };
  if (remediator) return askRemediator(target, assessment, remediator, context);
  return { changes: ownerAsked, repair: { state: "starting", detail: "ask its owner to replace it" } };
}

function decideRecovery({ request }: MachineTarget, { gate, remediator }: MachineAssessment): Decision {
  if (remediator?.requestsFailure !== undefined) return { changes: [] };
  if (!request || isDeleting(request)) return { changes: [conditions.noRemediator] };
  if (!gate?.open)
    return { changes: [], repair: { state: "recovering", detail: "its request stays while the gate is closed" } };
  return {
    changes: [conditions.noRemediator],
    request: remove("management", request, "the Machine is healthy again"),
    repair: { state: "recovering", detail: `remove ${describeObject(request)}` },
  };
}

function conditionsWrite(
  { machine }: MachineTarget,
  changes: conditions.Change[],
  { state, now }: MachinePlanContext,
): Write | undefined {
  const before = listsOf(machine);
  const after = conditions.applyChanges(before, changes, { object: machine, hasModernList: state.hasModernList, now });
  if (before.legacy === after.legacy && before.modern === after.modern) return undefined;
  const summary = conditions.describeChanges(changes, before, after).join(", ");
  return patchStatus("management", machine, listsPatch(machine.apiVersion, before, after), summary);
}

function markedUnhealthy({ machine }: MachineTarget, { check }: MachineAssessment): ClusterEvent {
  return {
    server: "management",
    about: refOf(machine),
    type: "Normal",
    reason: "MachineMarkedUnhealthy",
    message: `Machine ${pathOf(machine.metadata)} has been marked as unhealthy by ${pathOf(check.metadata)}`,
    occasion: machine.metadata.resourceVersion,
  };
}

export function planMachine(
  target: MachineTarget,
  assessment: MachineAssessment,
  context: MachinePlanContext,
): MachinePlan {
  const { machine, verdict, leftTo } = target;
  const subject = describeObject(machine);

  if (verdict.state === "healthy") {
    const { changes, request, repair } = decideRecovery(target, assessment);
    const status = leftTo ? undefined : conditionsWrite(target, [conditions.healthy, ...changes], context);
    // Clearing a failed verdict is urgent: until then the Machine's owner may still delete it.
    const wasFailing = findCondition(decidingList(machine, context.state), conditions.HEALTH)?.status === "False";
    return { repair, tasks: taskOf(request || wasFailing ? "progress" : "routine", subject, [request, status]) };
  }
  if (verdict.state !== "unhealthy") {
    const waits = target.underRepair ? "asked for earlier; nothing changes until there is a verdict" : undefined;
    return { tasks: [], repair: waits === undefined ? undefined : { state: "running", detail: waits } };
  }
  if (leftTo) return { tasks: [], repair: blocked(`left to ${describeObject(leftTo)}, which also selects it`) };

  const { changes, request, ...outcome } = decideRepair(target, assessment, context);
  // Beside an `OwnerRemediated` left over from an earlier fault, the verdict alone would start the repair.
  if (
    (outcome.repair?.state === "held" || target.repairLeftTo) &&
    conditions.belongsToOwner(decidingList(machine, context.state))
  )
    return { ...outcome, tasks: [] };

  // The Machine goes first: its version is the proof that nobody has since paused or excused it.
  const status = conditionsWrite(
    target,
    [conditions.unhealthy(verdict.symptoms, context.state.ruleSet), ...changes],
    context,
  );
  const isStarting = outcome.repair?.state === "starting";
  const last = request ?? status;
  if (isStarting && last) last.events = [markedUnhealthy(target, assessment)];
  return { ...outcome, tasks: taskOf(isStarting ? "repair" : "progress", subject, [status, request]) };
}
