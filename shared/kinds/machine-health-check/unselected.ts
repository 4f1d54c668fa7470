// A repair goes on after its check is deleted or has stopped selecting the Machine. Nothing else may start meanwhile.
import type { CheckRecord } from "../../decide/contract/judging.ts";
import { hasEndedByItself, knownTypesOf, typesInUse, unseenRequests } from "../../decide/contract/known-checks.ts";
import type { Cause, OtherRepair } from "../../decide/contract/proposal.ts";
import type { Check } from "../../decide/contract/target.ts";
import { listsOf, type Machine } from "../../model/objects/cluster-api.ts";
import { isWatched } from "../../model/objects/machine-health-check.ts";
import { describeObject, isDeleting, type ObjectType } from "../../model/objects/metadata.ts";
import { requestTypeOf, typeKey, type RemediationObject, type TemplateRef } from "../../model/objects/remediation.ts";
import { removeRequest, upkeepOf } from "../../model/snapshot/writes.ts";
import { concatenated, mapDefined } from "../../values/collections.ts";
import { lazy } from "../../values/lazy.ts";
import { isOfControlPlane, machineNames } from "./judge.ts";
import { isMarked, ownerMayAct, refusalOf } from "./owner.ts";
import type { CountedMachineCheck } from "./proposal.ts";
import { nodeOf, type RepairContext } from "./verdict.ts";

export interface Unselected {
  repairs: OtherRepair[];
  /** Adds the clean-up, and a record for each missing check that may still have a repair. */
  addTo(records: CheckRecord[]): CheckRecord[];
}

export function unselectedRepairs(
  checks: CountedMachineCheck[],
  missing: Check[],
  requests: ReadonlyMap<string, RemediationObject[]>,
  context: RepairContext,
): Unselected {
  const { machines, known, listings, now } = context;
  const selected = new Set<Machine>();
  for (const each of checks) for (const { target } of each.machines) selected.add(target.object);
  const unselected = machines.filter((machine) => !selected.has(machine));
  const open = unselected.flatMap((machine) =>
    (requests.get(machine.metadata.name) ?? []).map((request) => ({ machine, request })),
  );
  const marked = unselected.filter((machine) => isMarked(listsOf(machine), context) && ownerMayAct(machine));
  const nameOf = lazy(() => machineNames(machines));
  const repairOf = (machine: Machine, cause: Cause): OtherRepair => ({
    machine: nameOf()(machine),
    isControlPlane: isOfControlPlane(machine),
    cause,
  });
  const unseenOf = (check: Check, named: ObjectType[], among: () => Machine[]): OtherRepair[] => {
    const cause = unseenRequests(check, named, context);
    return cause ? among().map((machine) => repairOf(machine, cause)) : [];
  };
  const repairs = [
    ...open.map(({ machine, request }) => repairOf(machine, { is: "other-repair", request })),
    // A repair that is refused delays no other Machine's.
    ...marked.map((machine) => ({
      ...repairOf(machine, { is: "other-repair", request: machine }),
      ...(refusalOf(machine) && { isControlPlane: false }),
    })),
    ...checks.flatMap(({ check, machines: own }) =>
      unseenOf(check, check.remediator ? [requestTypeOf(check.remediator.ref)] : [], () =>
        own.map(({ target }) => target.object),
      ),
    ),
    ...missing.flatMap((check) => unseenOf(check, [], () => machines)),
  ];

  // A check that cannot be read may be the one that selects the Machine.
  const mayCleanUp =
    context.hasBrakes &&
    [...checks.map(({ check }) => check), ...missing].every(({ standing }) => standing.state !== "invalid") &&
    !context.cluster.spec?.paused;
  const ended = open.filter(
    ({ machine, request }) =>
      mayCleanUp && isWatched(machine) && !isDeleting(request) && hasEndedByItself(request, nodeOf(machine, context)),
  );
  const openTypes = new Set(
    concatenated(mapDefined(machines, ({ metadata }) => requests.get(metadata.name))).map(typeKey),
  );
  const templates = new Map<Check, TemplateRef | undefined>(checks.map(({ check }) => [check, check.remediator?.ref]));

  function withRequests(record: CheckRecord): CheckRecord {
    const earlier = knownTypesOf(known, record.check.object);
    const template = templates.get(record.check);
    const stillOpen = earlier.filter((type) => openTypes.has(typeKey(type)));
    const requestTypes = typesInUse(template ? [requestTypeOf(template)] : [], earlier, stillOpen, listings, now);
    const removals = ended
      .filter(({ request }) => requestTypes.some((type) => typeKey(type) === typeKey(request)))
      .flatMap(({ machine, request }) =>
        upkeepOf("progress", describeObject(machine), [
          removeRequest("management", request, "it has ended, and no check selects its Machine"),
        ]),
      );
    return { ...record, requestTypes, upkeep: [...record.upkeep, ...removals] };
  }

  const ofMissing = missing
    .map((check) => withRequests({ check, targets: () => [], warnings: [], upkeep: [], notices: () => [] }))
    .filter(({ requestTypes }) => requestTypes?.length || marked.length > 0);
  return { repairs, addTo: (records) => [...records.map(withRequests), ...ofMissing] };
}
