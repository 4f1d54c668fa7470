// How often a Node's conditions have changed. A Node shows only the last change, so the others must be remembered.
import * as z from "zod";
import { type Node, nodeKey } from "../objects/node.ts";
import { MOST_TRANSITIONS } from "../objects/policy.ts";
import { HOUR, isInFuture, MINUTE, SECOND, timeOf } from "../values/time.ts";
import type { ObservedCondition } from "./evaluator.ts";

export const TRANSITIONS_COUNT_FOR = HOUR;
/** A new Node's conditions change while it starts. */
const START_UP = 5 * MINUTE;

const transitionsSchema = z.object({
  type: z.string(),
  /** The condition as it was last seen. */
  status: z.string(),
  reported: z.string().optional(),
  /** Oldest first. */
  times: z.array(z.number()),
  /** A person has been told. It stays so until the condition has not changed for an hour. */
  isFlapping: z.boolean().optional(),
});
export type Transitions = z.infer<typeof transitionsSchema>;

/** By Node. One whose conditions have not changed within the hour has no entry. */
export const knownTransitionsSchema = z.record(z.string(), z.array(transitionsSchema));
export type KnownTransitions = z.infer<typeof knownTransitionsSchema>;

export const transitionsOf = (node: Node, known: KnownTransitions | undefined): Transitions[] =>
  known?.[nodeKey(node)] ?? [];

function changesBetween(last: Transitions, { type, status, lastTransitionTime }: ObservedCondition): number {
  if (status !== last.status) return status === "True" || last.status === "True" ? 1 : 0;
  // Agents refresh their times. Only a new time on Ready=True shows that it went and came back between two looks.
  return type === "Ready" && status === "True" && (lastTransitionTime ?? undefined) !== last.reported ? 2 : 0;
}

/** Those of the last hour, up to the one that the condition shows now. */
export function transitionsUpTo(
  condition: ObservedCondition,
  node: Node,
  known: Transitions[],
  now: number,
): Transitions | undefined {
  const { type, status } = condition;
  const reported = condition.lastTransitionTime ?? undefined;
  const counts = (time: number): boolean => time > now - TRANSITIONS_COUNT_FOR && !isInFuture(time, now);
  const last = known.find((each) => each.type === type);
  const earlier = last?.times.filter(counts) ?? [];
  if (last && earlier.length > 0) {
    const added = Array.from({ length: changesBetween(last, condition) }, () => Math.floor(now / SECOND) * SECOND);
    return { ...last, status, reported, times: [...earlier, ...added].slice(-MOST_TRANSITIONS) };
  }
  const time = timeOf(reported);
  const isNew = counts(time) && time > timeOf(node.metadata.creationTimestamp) + START_UP;
  return isNew ? { type, status, reported, times: [Math.min(time, now)] } : undefined;
}
