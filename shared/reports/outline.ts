// A plan as `fleet-medic plan -o json` prints it. Fields may be added, but none may change or go.
import { AWAITING_ENFORCER, isAwaitingEnforcer } from "../checks/machine-health-check/hand-over.ts";
import type { Gate, Standing } from "../checks/target.ts";
import type { ControlPlaneReport } from "../control-plane/report.ts";
import type { Verdict } from "../health/evaluator.ts";
import { describeObject, describeRef, type ObjectRef } from "../objects/metadata.ts";
import type { Problem } from "../parsing/parse.ts";
import type { CheckPlan } from "../planner/check-plan.ts";
import { dryRun, type DryRun, playWakeUps } from "../planner/dry-run.ts";
import type { Memory } from "../planner/memory.ts";
import type { Plan, Settings } from "../planner/plan.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Write } from "../snapshot/writes.ts";
import { timestamp } from "../values/time.ts";
import { reportTarget, type TargetReport } from "./targets.ts";

export interface WriteOutline extends Omit<ObjectRef, "uid"> {
  verb: Write["verb"];
  summary: string;
}

export interface CheckOutline extends Omit<ObjectRef, "uid"> {
  standing: Standing;
  gate?: Gate | undefined;
  counts: Record<Verdict["state"], number>;
  targets: TargetReport[];
  warnings: string[];
  writes: WriteOutline[];
}

export interface TimelineStep {
  at: string;
  /** The targets whose verdict or repair differs from the step before. */
  targets: TargetReport[];
  writes: WriteOutline[];
}

export interface ClusterOutline {
  name: string;
  /** Why there is no plan, or why the pass could not finish. */
  failure?: string | undefined;
  controlPlane?: ControlPlaneReport | undefined;
  checks: CheckOutline[];
  problems: Problem[];
  wakeUp?: string | undefined;
  timeline?: TimelineStep[] | undefined;
}

export function outlineWrite({ verb, ref: { apiVersion, kind, namespace, name }, summary }: Write): WriteOutline {
  return { verb, apiVersion, kind, namespace, name, summary };
}

function outlineCheck({ ref, standing, gate, targets, warnings }: CheckPlan, writes: Write[]): CheckOutline {
  const counts = { healthy: 0, pending: 0, unhealthy: 0, "not-judged": 0 };
  for (const { verdict } of targets) counts[verdict.state]++;
  const { apiVersion, kind, namespace, name } = ref;
  const shown = gate && {
    open: gate.open,
    setting: gate.setting,
    total: gate.total,
    notHealthy: gate.notHealthy,
    limit: gate.limit,
    arithmetic: gate.arithmetic,
  };
  return {
    apiVersion,
    kind,
    namespace,
    name,
    standing,
    gate: shown,
    counts,
    targets: targets.map(reportTarget),
    warnings,
    writes: writes.map(outlineWrite),
  };
}

export function outlinePlan(plan: Plan, writes: DryRun["writes"], wakeUp: number | undefined): ClusterOutline {
  return {
    name: plan.cluster,
    controlPlane: plan.view.controlPlane,
    checks: plan.checks.map((check) => outlineCheck(check, writes.get(describeRef(check.ref)) ?? [])),
    problems: plan.problems,
    wakeUp: wakeUp === undefined ? undefined : timestamp(wakeUp),
  };
}

function timelineFrom(start: DryRun, settings: Settings, until: number): TimelineStep[] {
  const statesIn = ({ checks }: Plan): [string, TargetReport][] =>
    checks.flatMap(({ ref, targets }) =>
      targets
        .map(reportTarget)
        .map((target): [string, TargetReport] => [
          `${describeRef(ref)} ${target.name} ${target.verdict} ${target.repair?.state} ${target.repair?.ladder?.map(({ state }) => state).join()}`,
          target,
        ]),
    );
  let before = new Map(statesIn(start.settled));
  const steps: TimelineStep[] = [];
  for (const { plan, writes, settled } of playWakeUps(start, settings, until)) {
    // A step of a ladder ends and the next starts within one pass, so a ladder is shown as the pass leaves it.
    const shown = [
      ...statesIn(plan).filter(([, { kind }]) => kind === "Machine"),
      ...statesIn(settled).filter(([, { kind }]) => kind === "Node"),
    ];
    const targets = shown.flatMap(([state, target]) => (before.has(state) ? [] : target));
    const made = [...writes.values()].flat().map(outlineWrite);
    if (targets.length + made.length > 0) steps.push({ at: timestamp(plan.now), targets, writes: made });
    before = new Map(statesIn(settled));
  }
  return steps;
}

/** What a pass at `now` would do, and with `until`, what the wake-ups after it would. */
export function outlineSnapshot(
  snapshot: Snapshot,
  memory: Memory,
  settings: Settings,
  now: number,
  until?: number,
): ClusterOutline {
  const pass = dryRun(snapshot, memory, settings, now);
  const timeline = until === undefined ? undefined : timelineFrom(pass, settings, until);
  const unenforced = (snapshot.clusterApi?.checks ?? []).filter(isAwaitingEnforcer).map(describeObject);
  const outline = outlinePlan(pass.plan, pass.writes, pass.settled.wakeUp);
  const checks = outline.checks.map((check) =>
    unenforced.includes(describeRef(check))
      ? { ...check, warnings: [...check.warnings, `it ${AWAITING_ENFORCER}`] }
      : check,
  );
  return { ...outline, checks, timeline };
}
