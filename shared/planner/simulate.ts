import { apply as mergePatch } from "tiny-merge-patch";
import type { CheckPlan } from "../health/report.ts";
import { indexBy } from "../values/collections.ts";
import { describeObject, describeRef, digest } from "../objects/metadata.ts";
import { objectsOn, type Snapshot } from "../snapshot/snapshot.ts";
import { timestamp } from "../values/time.ts";
import type { Server, Task, Write } from "../snapshot/writes.ts";
import { fold, type Result } from "./fold.ts";
import type { Memory } from "./memory.ts";
import { type Plan, plan, type Settings } from "./plan.ts";
import { MOST_ROUNDS, nextRound } from "./rounds.ts";

/** What an API server would answer if it accepted every write. */
export function pretend(snapshot: Snapshot, tasks: readonly Task[], now: number): Result[] {
  const holdings = (server: Server): Map<string, unknown> => indexBy(objectsOn(snapshot, server), describeObject);
  const held = { management: holdings("management"), workload: holdings("workload") };

  return tasks
    .flatMap(({ writes }) => writes)
    .map((write): Result => {
      const key = describeRef(write.ref);
      const born = { metadata: { uid: digest(32, key, now), creationTimestamp: timestamp(now) } };
      const [before, change] = write.verb === "create" ? [born, write.body] : [held[write.server].get(key), write.body];
      const object: unknown = before && change ? mergePatch(before, change) : undefined;
      held[write.server].set(key, object);
      return { write, outcome: "written", object };
    });
}

export interface Rehearsal {
  /** The plan that the pass begins with. */
  plan: Plan;
  /** Every write of the pass, by `describeRef` of its check. */
  writes: Map<string, Write[]>;
  settled: Plan;
  snapshot: Snapshot;
}

/** One whole pass on paper, with every check taken to be ours. */
export function rehearse(start: Snapshot, memory: Memory, settings: Settings, now: number): Rehearsal {
  const first = plan(start, memory, settings, now);
  const writes = new Map(first.checks.map(({ ref }): [string, Write[]] => [describeRef(ref), []]));
  let [snapshot, settled] = [start, first];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const tasks = new Set(nextRound(settled.checks, snapshot));
    if (tasks.size === 0) break;
    const note = ({ ref, tasks: planned }: CheckPlan): void => {
      for (const task of planned) if (tasks.has(task)) writes.get(describeRef(ref))?.push(...task.writes);
    };
    settled.checks.forEach(note);
    snapshot = fold(snapshot, pretend(snapshot, [...tasks], now));
    settled = plan(snapshot, memory, settings, now);
  }
  return { plan: first, writes, settled, snapshot };
}

export const MOST_WAKE_UPS = 500;

/** The passes that the coming wake-ups would make up to `until`, if nothing else changed. */
export function* playWakeUps(from: Rehearsal, settings: Settings, until: number): Generator<Rehearsal> {
  let { settled, snapshot } = from;
  for (let step = 0; step < MOST_WAKE_UPS && settled.wakeUp !== undefined && settled.wakeUp <= until; step++) {
    const next = rehearse(snapshot, settled.memory, settings, settled.wakeUp);
    ({ settled, snapshot } = next);
    yield next;
  }
}
