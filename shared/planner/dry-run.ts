// Passes that write nothing, against an API server that accepts every write.
import { apply as mergePatch } from "tiny-merge-patch";
import type { CheckKind } from "../checks/kind.ts";
import { describeObject, describeRef, digest } from "../objects/metadata.ts";
import { objectsOn, type Snapshot } from "../snapshot/snapshot.ts";
import type { Server, Write } from "../snapshot/writes.ts";
import { indexBy } from "../values/collections.ts";
import { timestamp } from "../values/time.ts";
import type { WriteResult } from "./write-results.ts";
import type { Memory } from "./memory.ts";
import { plan, type Plan, type Settings } from "./plan.ts";
import { type Order, type OrderResult, runRounds } from "./rounds.ts";

/** What the API server would answer. */
export function pretendWrites(snapshot: Snapshot, writes: readonly Write[], now: number): WriteResult[] {
  const objectsIn = (server: Server): Map<string, unknown> => indexBy(objectsOn(snapshot, server), describeObject);
  const stored = { management: objectsIn("management"), workload: objectsIn("workload") };

  return writes.map((write): WriteResult => {
    const key = describeRef(write.ref);
    const born = { metadata: { uid: digest(32, key, now), creationTimestamp: timestamp(now) } };
    const before = write.verb === "create" ? born : stored[write.server].get(key);
    const object: unknown = before && write.body ? mergePatch(before, write.body) : undefined;
    stored[write.server].set(key, object);
    return { write, outcome: "written", object };
  });
}

export interface DryRun {
  /** The plan that the pass begins with. */
  plan: Plan;
  /** Every write of the pass, by `describeRef` of its check. */
  writes: Map<string, Write[]>;
  settled: Plan;
  snapshot: Snapshot;
}

/** One whole pass, with every check taken to be ours. */
export function dryRun(
  start: Snapshot,
  memory: Memory,
  settings: Settings,
  now: number,
  kinds?: readonly CheckKind[],
): DryRun {
  const writes = new Map<string, Write[]>();

  function carryOut(order: Order): OrderResult {
    if (order.to !== "write") return order.to === "reserve" ? { reserved: order.reservations } : {};
    const tasks = new Set(order.tasks);
    for (const { ref, tasks: planned } of order.plan.checks) {
      const made = planned.flatMap((task) => (tasks.has(task) ? task.writes : []));
      writes.set(describeRef(ref), [...(writes.get(describeRef(ref)) ?? []), ...made]);
    }
    return {
      results: pretendWrites(
        order.plan.view.snapshot,
        order.tasks.flatMap((task) => task.writes),
        now,
      ),
    };
  }

  const rounds = runRounds({ ...start, isDryRun: true }, memory, {
    plan: (snapshot, known) => plan(snapshot, known, settings, now, kinds),
    isWritten: () => true,
    isInTime: () => true,
  });
  let step = rounds.next();
  while (!step.done) step = rounds.next(carryOut(step.value));
  return { plan: step.value.first, writes, settled: step.value.plan, snapshot: step.value.snapshot };
}

export const MOST_WAKE_UPS = 500;

/** The passes that the coming wake-ups would make up to `until`, if nothing else changed. */
export function* playWakeUps(from: DryRun, settings: Settings, until: number): Generator<DryRun> {
  let { settled, snapshot } = from;
  for (let step = 0; step < MOST_WAKE_UPS && settled.wakeUp !== undefined && settled.wakeUp <= until; step++) {
    const next = dryRun(snapshot, settled.memory, settings, settled.wakeUp);
    ({ settled, snapshot } = next);
    yield next;
  }
}
