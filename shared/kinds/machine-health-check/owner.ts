// Without a template, a Machine is repaired by marking it for its owner, which deletes it.
import {
  CLUSTER_API,
  listsOf,
  listsPatch,
  type ConditionLists,
  type Machine,
} from "../../model/objects/cluster-api.ts";
import { findCondition, hasStatus, type Condition } from "../../model/objects/conditions.ts";
import { HEALTH } from "../../model/objects/machine-health-check.ts";
import { isDeleting, label } from "../../model/objects/metadata.ts";
import type { ClusterApiState } from "../../model/snapshot/snapshot.ts";
import { patchStatus, startsNoRepair, type Write } from "../../model/snapshot/writes.ts";
import {
  applyChanges,
  belongsToOwner,
  describeChanges,
  OWNER_REMEDIATED,
  WAITING,
  WAITING_MESSAGE,
  type ConditionChange,
} from "./conditions.ts";
import type { RepairContext } from "./verdict.ts";

const REFUSED = "CannotBeRemediated";

/** Whether its owner takes these conditions as the order to delete it. Up to v1.8, `OwnerRemediated` alone is that. */
export function isMarked(lists: ConditionLists, { ruleSet, hasModernList }: ClusterApiState): boolean {
  const list = lists[ruleSet === "v1beta1" ? "legacy" : "modern"];
  return belongsToOwner(list) && (hasModernList ? hasStatus(list, HEALTH, "False") : !hasStatus(list, HEALTH, "True"));
}

export function ownerCondition(machine: Machine): Condition | undefined {
  const { modern, legacy } = listsOf(machine);
  return findCondition(modern, OWNER_REMEDIATED) ?? findCondition(legacy, OWNER_REMEDIATED);
}

export function machinePoolRefusal(machine: Machine): string | undefined {
  const pool =
    label(machine, `${CLUSTER_API}/pool-name`) ??
    machine.metadata.ownerReferences?.find(({ kind }) => kind === "MachinePool")?.name;
  return (
    pool &&
    `it belongs to MachinePool ${pool}, which never replaces a marked Machine; give the check a remediation template, or repair it by hand`
  );
}

/** An owner that refuses may change its mind. A MachinePool never acts, so another check may. */
export const ownerMayAct = (machine: Machine): boolean => isDeleting(machine) || !machinePoolRefusal(machine);

/** What the owner has written since we marked the Machine. */
export function ownerAnswer(machine: Machine): string | undefined {
  const { reason, message } = ownerCondition(machine) ?? {};
  const isOurs = reason === WAITING && (!message || message === WAITING_MESSAGE);
  return isOurs ? undefined : [reason, message].filter(Boolean).join(": ") || undefined;
}

/** Why the owner of a marked Machine will not act. */
export function refusalOf(machine: Machine): string | undefined {
  const { reason, message } = ownerCondition(machine) ?? {};
  if (isDeleting(machine)) return undefined;
  return reason === REFUSED
    ? `its owner refuses (${REFUSED})${message ? `: ${message}` : ""}`
    : machinePoolRefusal(machine);
}

/** It is a `SafeWrite` only if it does not mark the Machine. */
export function conditionsWrite(
  machine: Machine,
  changes: ConditionChange[],
  context: RepairContext,
): Write | undefined {
  const before = listsOf(machine);
  const after = applyChanges(before, changes, {
    object: machine,
    hasModernList: context.hasModernList,
    now: context.serverNow,
  });
  if (before.legacy === after.legacy && before.modern === after.modern) return undefined;
  const summary = [...new Set(describeChanges(changes, before, after))].join(", ");
  const write = patchStatus("management", machine, listsPatch(machine.apiVersion, before, after), summary);
  const marks = !isDeleting(machine) && !isMarked(before, context) && isMarked(after, context);
  return marks ? write : startsNoRepair(write);
}
