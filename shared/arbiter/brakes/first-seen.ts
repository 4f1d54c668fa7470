// A reporter that flaps, or keeps refreshing its timestamp, restarts a check's timer for ever.
import type { Symptom } from "../../health/evaluator.ts";
import type { Node } from "../../objects/node.ts";
import { timeOf, timestamp } from "../../values/time.ts";
import type { Case } from "./brake.ts";
import type { BrakeMemory } from "./memory.ts";

type BadSince = BrakeMemory["badSince"];

const keyOf = (node: string | undefined, type: string | undefined): string => `${node} ${type}`;

const nodeSymptoms = ({ verdict }: Case): Symptom[] =>
  "symptoms" in verdict ? verdict.symptoms.filter(({ cause }) => cause === "node-condition") : [];

/** A node may have been well for a long time while nobody looked. */
export const stillKnown = ({ badSince, seenAt = -Infinity }: BrakeMemory, sweep: number, now: number): BadSince =>
  now - seenAt <= 2.5 * sweep ? badSince : {};

/** The Nodes, with each fault's timer set back to when it was first seen. */
export function backdated(nodes: Node[], badSince: BadSince): Node[] {
  const names = new Set(Object.keys(badSince).map((key) => key.split(" ")[0]));
  return nodes.map((node) => {
    if (!names.has(node.metadata.name)) return node;
    const conditions = node.status?.conditions?.map((condition) => {
      const first = badSince[keyOf(node.metadata.name, condition.type)] ?? Infinity;
      return first < timeOf(condition.lastTransitionTime)
        ? { ...condition, lastTransitionTime: timestamp(first) }
        : condition;
    });
    return { ...node, status: { conditions } };
  });
}

export function rememberFaults(before: BadSince, cases: Case[]): BadSince {
  const entries = cases.flatMap((each) =>
    nodeSymptoms(each).flatMap(({ condition, since }): [string, number][] => {
      const key = keyOf(each.nodeName, condition?.type);
      return condition?.lastTransitionTime ? [[key, Math.min(since, before[key] ?? since)]] : [];
    }),
  );
  return Object.fromEntries(entries);
}

/** A pending target's condition whose timer has restarted while it stayed bad. */
export function restartedTimer(target: Case, badSince: BadSince): (Symptom & { first: number }) | undefined {
  if (target.verdict.state !== "pending") return undefined;
  return nodeSymptoms(target)
    .map((symptom) => ({ ...symptom, first: badSince[keyOf(target.nodeName, symptom.condition?.type)] ?? Infinity }))
    .find(({ first, since }) => first < since);
}
