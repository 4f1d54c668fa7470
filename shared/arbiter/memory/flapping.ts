// A node that keeps failing and recovering never outlasts a timeout, so nothing else would tell of it.
import * as z from "zod";
import type { TargetWarning } from "../../checks/proposal.ts";
import { type Check, isActive, type Target } from "../../checks/target.ts";
import type { ObservedCondition } from "../../health/evaluator.ts";
import {
  type KnownTransitions,
  type Transitions,
  TRANSITIONS_COUNT_FOR,
  transitionsOf,
  transitionsUpTo,
} from "../../health/transitions.ts";
import { nodeKey } from "../../objects/node.ts";
import { MOST_TRANSITIONS } from "../../objects/policy.ts";
import { indexBy } from "../../values/collections.ts";
import { type BrakeSettings, setting, whole } from "../brakes/setting.ts";

export const flapping = setting(
  "flapping",
  z.strictObject({ transitions: whole(2, MOST_TRANSITIONS) }).partial(),
  { transitions: 6 },
  "Calls a person when a node's condition changes this many times within an hour. It holds no repair.",
);

/** Only Ready is counted from a healthy status. Otherwise an agent's restart would leave an entry for every node. */
const beginsToCount = ({ type, status }: ObservedCondition, { watches = [] }: Check): boolean =>
  type === "Ready" || watches.some((each) => each.type === type && (each.status ?? status) === status);

export function rememberTransitions(
  before: KnownTransitions | undefined,
  targets: Target[],
  settings: BrakeSettings,
  now: number,
): KnownTransitions | undefined {
  const limit = flapping.in(settings)?.transitions ?? Infinity;
  const after: KnownTransitions = {};
  for (const { node, check } of targets) {
    if (!node || !isActive(check)) continue;
    const known = transitionsOf(node, before);
    for (const condition of node.status?.conditions ?? []) {
      const isOf = ({ type }: Transitions): boolean => type === condition.type;
      const counted =
        known.some(isOf) || beginsToCount(condition, check) ? transitionsUpTo(condition, node, known, now) : undefined;
      if (!counted || transitionsOf(node, after).some(isOf)) continue;
      const isFlapping = (limit < Infinity && (counted.isFlapping || counted.times.length >= limit)) || undefined;
      after[nodeKey(node)] = [...transitionsOf(node, after), { ...counted, isFlapping }];
    }
  }
  return Object.keys(after).length > 0 ? after : undefined;
}

/** One for each node, however many checks select it and however many of its conditions flap. */
export function flappingWarnings(known: KnownTransitions | undefined, targets: Target[]): TargetWarning[] {
  if (!known) return [];
  const active = targets.filter(({ check }) => isActive(check));
  return [...indexBy(active.toReversed(), ({ machine }) => machine).values()].toReversed().flatMap((target) => {
    const found = target.node ? transitionsOf(target.node, known).filter(({ isFlapping }) => isFlapping) : [];
    if (found.length === 0) return [];
    const counts = found.map(({ type, times }) => `${type} has changed ${times.length} times`).join(", and ");
    const until = Math.max(...found.flatMap(({ times }) => times)) + TRANSITIONS_COUNT_FOR;
    return {
      target,
      reason: "Flapping",
      about: "",
      text: `it is flapping: ${counts} within the hour`,
      needsPerson: true,
      due: 0,
      until,
    };
  });
}
