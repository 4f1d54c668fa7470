import { indexBy } from "../../values/collections.ts";
import { type CheckKind, NO_CHECKS } from "../kind.ts";
import { knownOfKind, missingChecks } from "../known-checks.ts";
import { needsDecision } from "../proposal.ts";
import { judgeMachineChecks } from "./judge.ts";
import { proposeMachineRepairs } from "./propose.ts";
import { recordMachineChecks } from "./record-check.ts";
import { requestsByMachine } from "./request.ts";
import { unselectedRepairs } from "./unselected.ts";

export const machineHealthChecks: CheckKind = {
  judge({ snapshot, knownChecks, ...rest }) {
    const { clusterApi: state, nodes, deletedNodes, failedWrites, problems } = snapshot;
    if (!state) return NO_CHECKS;
    const known = knownOfKind(knownChecks, "MachineHealthCheck");
    const byName = nodes && indexBy(nodes, ({ metadata }) => metadata.name);
    const context = { ...state, ...rest, nodes: byName, deletedNodes, failedWrites, known };
    const judged = judgeMachineChecks(context);
    return {
      targets: judged.flatMap(({ targets }) => targets),
      propose(verdictOf) {
        const requests = requestsByMachine(context);
        const checks = proposeMachineRepairs(judged, requests, verdictOf, context);
        const unselected = unselectedRepairs(checks, missingChecks(known, state.checks, problems), requests, context);
        return {
          proposals: checks.flatMap(({ machines }) => machines.filter(needsDecision)),
          otherRepairs: unselected.repairs,
          record: (decisionOn) => unselected.addTo(recordMachineChecks(checks, decisionOn, context)),
        };
      },
    };
  },
};
