// When each fault appeared on each Ready node.
import type { Target } from "../../checks/target.ts";
import type { Symptom } from "../../health/evaluator.ts";
import { faultOf } from "../../health/faults.ts";
import { inByteOrder } from "../../objects/metadata.ts";
import { isReady } from "../../objects/node.ts";
import type { FaultTimes } from "../../snapshot/fleet-faults.ts";
import { groupBy, indexBy } from "../../values/collections.ts";
import { timeOf } from "../../values/time.ts";
import type { BrakeMemory, Sighting } from "./schema.ts";
import { keyFor } from "./times.ts";

/** As many as another cluster can need to reach the largest limit. */
export const MOST_SHARED = 100;
const MOST_SHARED_FAULTS = 20;

export const ownSymptoms = ({ ownVerdict }: Target): Symptom[] => ("symptoms" in ownVerdict ? ownVerdict.symptoms : []);

export function rememberSightings(
  { sightings = [], seenAt }: BrakeMemory,
  targets: Target[],
  keptFor: number,
  now: number,
): Sighting[] | undefined {
  const keyOf = ({ fault, node }: Pick<Sighting, "fault" | "node">): string => `${node} ${fault}`;
  const [before, after] = [indexBy(sightings, keyOf), new Map<string, Sighting>()];
  for (const target of targets)
    for (const symptom of ownSymptoms(target)) {
      const [fault, { node }] = [faultOf(symptom), target];
      if (fault === undefined || !node) continue;
      const seen = { fault, node: keyFor(node, node.metadata.name) };
      const known = before.get(keyOf(seen));
      // A reason can change with no new time, so a fault that the last look did not see is no older than that look.
      const at = Math.min(Math.max(symptom.since, timeOf(node.metadata.creationTimestamp), seenAt ?? -Infinity), now);
      if (known && !known.isGone) after.set(keyOf(seen), known);
      else if (isReady(node) || symptom.cause === "flapping") after.set(keyOf(seen), { ...seen, at });
    }
  const gone = sightings.filter((each) => !after.has(keyOf(each)) && now < each.at + keptFor);
  const all = [...after.values(), ...gone.map((each) => ({ ...each, isGone: true }))];
  return all.length > 0 ? all : undefined;
}

/** What other clusters are told: the newest. Nothing while no node shows a fault. */
export function faultsToShare({ sightings = [] }: BrakeMemory): FaultTimes | undefined {
  if (sightings.every(({ isGone }) => isGone)) return undefined;
  const newestFirst = sightings.toSorted((a, b) => b.at - a.at || inByteOrder(a.fault, b.fault));
  return Object.fromEntries(
    [...groupBy(newestFirst, ({ fault }) => fault)]
      .slice(0, MOST_SHARED_FAULTS)
      .map(([fault, seen]) => [fault, seen.slice(0, MOST_SHARED).map(({ at }) => at)]),
  );
}
