// Which rule a condition meets.
import type { ObservedCondition } from "../../health/evaluator.ts";
import { type Policy, statusesOf } from "../../objects/policy.ts";

export type PolicyRule = Policy["rules"][number];

/** `*` stands for any text. It never backtracks, so no pattern is slow. */
export function matchesPattern(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return text === pattern;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of rest) {
    const index = at < 0 ? -1 : text.indexOf(part, at);
    at = index < 0 ? -1 : index + part.length;
  }
  return at >= 0 && text.length - last.length >= at && text.endsWith(last);
}

const applies = ({ condition, status, reason, message }: PolicyRule, seen: ObservedCondition): boolean =>
  condition === seen.type &&
  statusesOf(status).includes(seen.status) &&
  (reason === undefined || [reason].flat().some((pattern) => matchesPattern(pattern, seen.reason ?? ""))) &&
  (message === undefined || Boolean(seen.message?.includes(message)));

/** The first that matches. A rule on transitions has no status, and so is never the one. */
export const ruleFor = (condition: ObservedCondition, { rules }: Policy): PolicyRule | undefined =>
  rules.find((rule) => applies(rule, condition));
