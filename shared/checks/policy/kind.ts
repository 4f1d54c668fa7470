import { instanceIdOf } from "../../objects/cloud.ts";
import { POLICY } from "../../objects/policy.ts";
import { groupBy } from "../../values/collections.ts";
import { lazy } from "../../values/lazy.ts";
import { type CheckKind, NO_CHECKS } from "../kind.ts";
import { knownOfKind } from "../known-checks.ts";
import { needsDecision } from "../proposal.ts";
import { checkNamed, judgePolicies } from "./judge.ts";
import { proposeFor, proposeForGone } from "./propose.ts";
import { recordPolicy } from "./record.ts";
import { followReplacements } from "./replacements.ts";

export const policies: CheckKind = {
  judge({ snapshot, knownChecks, now }) {
    const { policy: state, nodes, failedWrites, isDryRun = false } = snapshot;
    if (!state || !nodes) return NO_CHECKS;
    const known = knownOfKind(knownChecks, POLICY.kind);
    const { checks, targets } = judgePolicies(state, nodes, known, now);
    return {
      targets,
      propose(verdictOf) {
        const byInstance = lazy(() => groupBy(nodes, instanceIdOf));
        const guards = { state, isDryRun, now, nodesOf: (instance: string) => byInstance().get(instance) ?? [] };
        const replacements = followReplacements(
          known.flatMap((each) => each.replacements ?? []),
          nodes,
          guards,
        );
        const context = { ...guards, failedWrites, replacements };
        const ofGone = replacements.open.flatMap((replacement) => {
          const check =
            guards.nodesOf(replacement.instance).length === 0 ? checkNamed(replacement.policy, checks) : undefined;
          return check ? proposeForGone(replacement, check, context) : [];
        });
        const proposals = [...targets.map((target) => proposeFor(target, verdictOf(target), context)), ...ofGone];
        const [byCheck, awaited] = [
          groupBy(proposals, ({ target }) => target.check),
          groupBy(replacements.open, ({ policy }) => checkNamed(policy, checks)),
        ];
        return {
          proposals: proposals.filter(needsDecision),
          record: (decisionOn) =>
            checks.flatMap((check) =>
              recordPolicy(check, byCheck.get(check) ?? [], awaited.get(check) ?? [], decisionOn),
            ),
        };
      },
    };
  },
};
