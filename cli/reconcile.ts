import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { earliest, MINUTE, timestamp } from "../shared/values/time.ts";
import { type PassResult, runPass, stateAfter } from "../shared/pass/pass.ts";
import type { Destination } from "../shared/read/snapshot.ts";
import { nextLook } from "../shared/pass/wake-up.ts";
import { outlinePlan, outlineWrite } from "../shared/reports/outline.ts";
import { type ClusterFlags, ownCluster, workloadOf } from "./destinations.ts";
import { PARALLEL_CLUSTERS } from "./progress.ts";
import { renderCluster, renderWrites } from "./render.ts";
import { type FleetFlags, type Surroundings, surroundingsOf } from "./surroundings.ts";
import { complain, count, EXIT, print, printJson } from "./terminal.ts";

export interface ReconcileFlags extends ClusterFlags, FleetFlags {
  enforce?: boolean;
  watch?: boolean;
}

const PASS_LIMIT = 10 * MINUTE;

interface Run extends Surroundings {
  flags: ReconcileFlags;
  wakeUps: Map<string, { destination: Destination; at: number }>;
  reports: object[];
  failures: number;
}

function show(
  { cluster, now, failure, plan, written, problems, wakeUp }: PassResult,
  { flags, settingsFor, reports }: Run,
): void {
  const outline = { name: cluster, checks: [], ...(plan && outlinePlan(plan, new Map(), wakeUp)), problems, failure };
  const writes = written.map(outlineWrite);
  if (failure !== undefined) complain(`${cluster}: ${failure}`);
  if (flags.output === "json") {
    const report = { ...outline, now: timestamp(now), mode: settingsFor(cluster).mode, written: writes };
    return flags.watch ? printJson({ version: 1, ...report }, 0) : void reports.push(report);
  }
  if (!plan) return;
  const outcome = flags.enforce ? `Made ${count(writes.length, "write")}.` : "Only observing; --enforce would write.";
  const closing = plan.checks.length > 0 ? [`  ${outcome}`, ...renderWrites(writes).map((line) => `    ${line}`)] : [];
  print([
    ...(flags.watch ? [timestamp(now)] : []),
    ...renderCluster({ ...outline, failure: undefined }, now).slice(0, -1),
    ...closing,
    "",
  ]);
}

async function visit(destination: Destination, run: Run): Promise<void> {
  const { name: cluster } = destination;
  const now = Date.now();
  const claim = await run.store.claim({ cluster, notBefore: now, now, until: now + PASS_LIMIT + MINUTE });
  if (claim.outcome !== "claimed") {
    run.failures++;
    return complain(`${cluster}: another pass is at work on it; try again`);
  }
  const result = await runPass({
    destination,
    settings: run.settingsFor(cluster),
    store: run.store,
    memory: claim.state.memory,
    deadline: now + PASS_LIMIT,
  });
  // A pass without brakes sees no outage, and must not make the deployed ones forget theirs.
  const memory = run.flags.brakes ? result.memory : { ...result.memory, brakes: claim.state.memory.brakes };
  await run.store.release(cluster, claim.token, stateAfter(claim.state, { ...result, memory }));

  if (result.failure !== undefined) run.failures++;
  const at = nextLook(result, undefined, Date.now());
  show({ ...result, wakeUp: at }, run);
  if (at !== undefined) run.wakeUps.set(cluster, { destination, at });
  await pLimit(PARALLEL_CLUSTERS).map(result.workloads, (workload) => visit(workloadOf(destination, workload), run));
}

async function followWakeUps(run: Run, until: number): Promise<void> {
  while (Date.now() < until) {
    const next = earliest([until, ...[...run.wakeUps.values()].map(({ at }) => at)]) ?? until;
    await sleep(Math.max(0, next - Date.now()));
    const due = [...run.wakeUps.values()].filter(({ at }) => at <= Date.now());
    for (const { destination } of due) run.wakeUps.delete(destination.name);
    await pLimit(PARALLEL_CLUSTERS).map(due, ({ destination }) => visit(destination, run));
  }
}

export async function reconcileCommand(flags: ReconcileFlags): Promise<number> {
  const startSweep = ownCluster(flags);
  const surroundings = await surroundingsOf(flags, flags.enforce ? "enforce" : "observe");
  const run: Run = { ...surroundings, flags, wakeUps: new Map(), reports: [], failures: 0 };
  if (flags.enforce && flags.brakes && flags.stage === undefined)
    complain(
      "note: without --stage, the stop switch, the fleet's budget and earlier runs' outages and repairs are not seen",
    );
  do {
    const nextSweep = Date.now() + run.settingsFor(flags.cluster ?? "").sweep;
    run.wakeUps.clear();
    await visit(startSweep(), run);
    if (flags.watch) await followWakeUps(run, nextSweep);
  } while (flags.watch);

  if (flags.output === "json") printJson({ version: 1, clusters: run.reports });
  return run.failures > 0 ? EXIT.failed : EXIT.ok;
}
