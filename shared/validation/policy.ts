// Policies and rules that can never apply.
import { matchesPattern, reasonsOf, textsOf } from "../checks/policy/matching.ts";
import { policyFor } from "../checks/policy/rules.ts";
import type { Node } from "../objects/node.ts";
import { BUILT_IN_POLICIES, type Policy, statusesOf } from "../objects/policy.ts";
import { termsOf } from "../objects/selector.ts";
import { groupBy } from "../values/collections.ts";
import { someOf } from "../values/text.ts";
import { type LintFinding, warning } from "./finding.ts";

type Rule = Policy["rules"][number];

/** No selector means every node outside the control plane, which no list of terms is known to take in. */
function selectsAllOf({ selector: wide }: Policy, { selector: narrow }: Policy): boolean {
  if (!wide) return !narrow;
  const own = termsOf(narrow ?? {}).map((term) => JSON.stringify(term));
  return termsOf(wide).every((term) => own.includes(JSON.stringify(term)));
}

/** For a policy that has no node of its own. */
export function shadowedPolicy(policy: Policy, earlier: Policy[], nodes: Node[]): LintFinding | undefined {
  const selected = nodes.filter((node) => policyFor(node, [policy]));
  const takers =
    nodes.length > 0
      ? [...new Set(selected.flatMap((node) => policyFor(node, earlier) ?? []))]
      : earlier.filter((other) => selectsAllOf(other, policy));
  if (takers.length === 0) return undefined;
  return warning(
    "shadowed-policy",
    ["selector"],
    `every node that it selects belongs to an earlier policy: ${someOf(takers.map(({ name }) => name))}`,
    "list it earlier, or narrow the earlier one",
  );
}

/** Read as text, a pattern's own `*` can only be matched by a `*`, and so stands for anything here too. */
const takes = (first: Rule, later: Rule, status: string, reason: string, text: string): boolean =>
  first.condition === later.condition &&
  statusesOf(first.status).includes(status) &&
  reasonsOf(first).some((pattern) => matchesPattern(pattern, reason)) &&
  (first.message === undefined || textsOf(first).some((own) => text.includes(own)));

export const shadowedRules = ({ rules }: Policy): LintFinding[] =>
  rules.flatMap((rule, index) => {
    const winners = statusesOf(rule.status).flatMap((status) =>
      reasonsOf(rule).flatMap((reason) =>
        [rule.message ?? ""].flat().map((text) => rules.findIndex((first) => takes(first, rule, status, reason, text))),
      ),
    );
    if (winners.includes(index) || rule.transitions !== undefined) return [];
    return warning(
      "shadowed-rule",
      ["rules", index],
      `never applies, since whatever it matches is matched first by ${someOf([...new Set(winners)].map((at) => `rules[${at}]`))}`,
      "move it up, or remove it",
    );
  });

/** The conditions that one agent sets. Which of them a node has depends on its hardware and the agent's settings. */
const AGENTS = Object.values(BUILT_IN_POLICIES).map(({ rules }) =>
  rules.map(({ condition }) => condition).filter((condition) => condition !== "Ready"),
);

/** It is misspelt, or the agent that sets it is not installed. Each condition or known agent is told of once. */
export function unseenConditions({ rules }: Policy, nodes: Node[]): LintFinding[] {
  const seen = new Set(nodes.flatMap(({ status }) => status?.conditions?.map(({ type }) => type) ?? []));
  const watched = rules.map(({ condition }) => condition);
  const byAgent = groupBy(
    [...new Set(seen.size > 0 ? watched : [])],
    (condition) => AGENTS.find((conditions) => conditions.includes(condition)) ?? condition,
  );
  return [...byAgent.values()]
    .filter((conditions) => !conditions.some((condition) => seen.has(condition)))
    .map((conditions) =>
      warning(
        "unseen-condition",
        ["rules", watched.findIndex((condition) => conditions.includes(condition)), "condition"],
        `none of its nodes has ${conditions.length > 1 ? "any of the conditions" : "the condition"} ${someOf(conditions)}; they have ${someOf([...seen], 12)}`,
        "correct the name, or install the agent that sets it",
      ),
    );
}
