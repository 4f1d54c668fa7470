import type { CheckPlan } from "../health/report.ts";
import { indexBy } from "../values/collections.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { type Task, writeKey } from "../snapshot/writes.ts";

/** How often one pass may write and plan again. */
export const MOST_ROUNDS = 10;

/**
 * The tasks to run next. Repairs go first; routine status waits until nothing else is left, so that it describes
 * what came of the rest. A task that has failed in this pass is not tried again.
 */
export function nextRound(checks: readonly CheckPlan[], { refusals }: Snapshot): Task[] {
  const tasks = checks
    .flatMap((check) => check.tasks)
    .filter(({ writes }) => !writes.some((write) => refusals.has(writeKey(write))));
  const having = (wanted: Task["purpose"]): Task[] => tasks.filter(({ purpose }) => purpose === wanted);
  const groundwork = indexBy(having("groundwork"), ({ writes }) => writes.map(writeKey).join());
  if (groundwork.size > 0) return [...groundwork.values()];
  const urgent = [...having("repair"), ...having("progress")];
  return urgent.length > 0 ? urgent : tasks;
}
