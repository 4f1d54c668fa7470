// A reporter that flaps, or keeps refreshing its timestamp, restarts a check's timer for ever.
import type { Proposal } from "../checks/proposal.ts";
import type { Symptom } from "../health/evaluator.ts";
import type { Node } from "../objects/node.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { timeOf, timestamp } from "../values/time.ts";
import type { Warning } from "./brakes/brake.ts";
import type { BrakeSettings } from "./brakes/setting.ts";
import type { BrakeMemory } from "./memory.ts";

type BadSince = BrakeMemory["badSince"];

const keyOf = (node: string | undefined, type: string | undefined): string => `${node} ${type}`;

const nodeSymptoms = ({ verdict }: Proposal): Symptom[] =>
  "symptoms" in verdict ? verdict.symptoms.filter(({ cause }) => cause === "node-condition") : [];

/** A node may have been well for a long time while nobody looked. */
export const withoutStaleFaults = (memory: BrakeMemory, sweep: number, now: number): BrakeMemory =>
  now - (memory.seenAt ?? -Infinity) <= 2.5 * sweep ? memory : { ...memory, badSince: {} };

export const isTimedFromFirstSeen = ({ layers }: BrakeSettings): boolean =>
  layers?.map((layer) => layer.timeFromFirstSeen).findLast((value) => value !== undefined) === true;

/** With `timeFromFirstSeen`, each Node's timers are set back to when its fault was first seen. */
export function timedFromFirstSeen(snapshot: Snapshot, { badSince }: BrakeMemory, settings: BrakeSettings): Snapshot {
  return isTimedFromFirstSeen(settings) && snapshot.nodes
    ? { ...snapshot, nodes: backdated(snapshot.nodes, badSince) }
    : snapshot;
}

function backdated(nodes: Node[], badSince: BadSince): Node[] {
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

export function rememberFaults(before: BadSince, proposals: Proposal[]): BadSince {
  const entries = proposals.flatMap((each) =>
    nodeSymptoms(each).flatMap(({ condition, since }): [string, number][] => {
      const key = keyOf(each.target.nodeName, condition?.type);
      return condition?.lastTransitionTime ? [[key, Math.min(since, before[key] ?? since)]] : [];
    }),
  );
  return Object.fromEntries(entries);
}

/** Of a pending target whose condition has been bad for longer than its timeout. */
export function restartedTimerWarning(proposal: Proposal, badSince: BadSince, now: number): Warning[] {
  if (proposal.verdict.state !== "pending") return [];
  return nodeSymptoms(proposal)
    .flatMap(({ condition, since, timeout }) => {
      const first = badSince[keyOf(proposal.target.nodeName, condition?.type)] ?? Infinity;
      const text = `${condition?.type} has been bad since ${timestamp(Math.min(first, since))}, but its timer keeps restarting; brakes.timeFromFirstSeen would repair it`;
      return first < since && now > first + (timeout?.ms ?? 0) ? { reason: "TimerRestarted", text } : [];
    })
    .slice(0, 1);
}
