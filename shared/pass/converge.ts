import type { Snapshot } from "../snapshot/snapshot.ts";
import { SECOND } from "../values/time.ts";
import type { Task } from "../snapshot/writes.ts";
import { fold, type Result } from "../planner/fold.ts";
import { isEnforced, type Plan } from "../planner/plan.ts";
import { MOST_ROUNDS, nextRound } from "../planner/rounds.ts";
import { Purse, readControls } from "../store/limits.ts";
import type { Reading } from "../read/snapshot.ts";
import type { Store } from "../store/store.ts";
import { runTasks } from "./writer.ts";

/** No repair starts on evidence older than this. */
export const FRESH_FOR = 30 * SECOND;
/** Other clusters race for the fleet's budget, so what was planned may be gone when it is asked for. */
const MOST_RESERVATIONS = 3;

export interface Convergence {
  last: Plan;
  results: Result[];
  /** What is still to be written. */
  left: Task[];
}

const isRepair = ({ purpose }: Task): boolean => purpose === "repair";

/** Writes, folds the results into the snapshot and plans again, until the plan is empty. */
export async function converge(
  { snapshot: read, servers }: Reading,
  first: Plan,
  replan: (snapshot: Snapshot) => Plan,
  store: Store,
  deadline: number,
): Promise<Convergence> {
  let [snapshot, last] = [read, first];
  const purse = new Purse(store, read.name);
  const started = new Set<string>();
  const results: Result[] = [];

  const due = (): Task[] =>
    nextRound(
      last.checks.filter((check) => isEnforced(check, last.mode)),
      snapshot,
    );
  const deadlineOf = (task: Task): number => Math.min(deadline, isRepair(task) ? first.now + FRESH_FOR : Infinity);
  const mayWrite = (task: Task): boolean => Date.now() < deadlineOf(task);
  const isPaidFor = (task: Task): boolean =>
    !isRepair(task) || !last.braked.reservations.has(task.subject) || purse.has(task.subject);

  /** Takes the budget, and reads the switch last of all. */
  async function clearRepairs(): Promise<void> {
    for (let tries = 0; ; tries++) {
      const ledgers = last.braked.reservations.size > 0 ? await purse.ledgers() : snapshot.guards.ledgers;
      const controls = await readControls(store);
      snapshot = { ...snapshot, guards: { ...snapshot.guards, controls, ledgers } };
      last = replan(snapshot);
      const unpaid = new Set(due().flatMap((task) => (isPaidFor(task) ? [] : task.subject)));
      const wanted = [...last.braked.reservations].filter(([subject]) => unpaid.has(subject));
      if (wanted.length === 0 || tries === MOST_RESERVATIONS) return;
      await purse.reserve(wanted);
    }
  }

  for (let round = 0; round < MOST_ROUNDS; round++) {
    if (due().some((task) => isRepair(task) && mayWrite(task))) await clearRepairs();
    const tasks = due().filter((task) => mayWrite(task) && isPaidFor(task));
    if (tasks.length === 0) break;

    const latest = await runTasks(servers, tasks, deadlineOf);
    const resultOf = new Map(latest.map((result) => [result.write, result]));
    const failedStarts = new Map(snapshot.guards.failedStarts);
    for (const { subject, writes } of tasks.filter(isRepair)) {
      const outcomes = writes.map((write) => resultOf.get(write));
      const failure = outcomes.find((result) => result?.outcome === "failed");
      if (failure) failedStarts.set(subject, failure.isRefusal ? "refused" : "unknown");
      // Only its last write starts a repair. A conflict there may be a racing pass's start.
      if (outcomes.at(-1) && failedStarts.get(subject) !== "refused") started.add(subject);
    }
    for (const result of latest) results.push(result);
    await purse.refund((subject) => failedStarts.has(subject) && !started.has(subject));
    const wasRefunded = failedStarts.size > 0 && snapshot.guards.ledgers;
    const ledgers = wasRefunded ? await purse.ledgers() : snapshot.guards.ledgers;
    snapshot = { ...fold(snapshot, latest), guards: { ...snapshot.guards, failedStarts, ledgers } };
    last = replan(snapshot);
  }
  await purse.refund((subject) => !started.has(subject));
  return { last, results, left: due() };
}
