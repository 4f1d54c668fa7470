import type { Alert } from "../arbiter/brakes/alerts.ts";
import { backdated, stillKnown } from "../arbiter/brakes/first-seen.ts";
import type { BrakeSettings } from "../arbiter/brakes/settings.ts";
import { planMachineCheck } from "../checks/machine-health-check/check-plan.ts";
import { planNodeCheck } from "../checks/node-health-check/check-plan.ts";
import type { Mode } from "../fleet/fleet.ts";
import type { CheckPlan } from "../health/report.ts";
import { describeObject, describeRef } from "../objects/metadata.ts";
import type { Problem } from "../parsing/parse.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { ClusterEvent, Server } from "../snapshot/writes.ts";
import type { LintFinding } from "../validation/finding.ts";
import { validateMachineCheck } from "../validation/machine-health-check.ts";
import { validateNodeCheck } from "../validation/node-health-check.ts";
import { describeFinding } from "../validation/report.ts";
import { groupBy } from "../values/collections.ts";
import { earliest } from "../values/time.ts";
import { assess } from "./assess.ts";
import { brake, type Braked } from "./brake.ts";
import type { Memory } from "./memory.ts";

export interface Settings {
  mode: Mode;
  /** Milliseconds between sweeps. */
  sweep: number;
  brakes: BrakeSettings;
  /** A node or Machine that the brakes should look at even if it is healthy. */
  explain?: string | undefined;
}

export interface Plan {
  cluster: string;
  now: number;
  mode: Mode;
  checks: CheckPlan[];
  problems: Problem[];
  /** Targets whose repair we only observe, and which no earlier pass has announced. */
  wouldRepair: string[];
  braked: Braked;
  memory: Memory;
  wakeUp: number | undefined;
}

export const isEnforced = (check: CheckPlan, mode: Mode): boolean => mode === "enforce" && check.handedOver;

/** A rule that only admission enforces is a warning: a check that works keeps working. */
function withFindings(check: CheckPlan, findings: LintFinding[]): CheckPlan {
  if (check.standing.state === "invalid") return check;
  return {
    ...check,
    warnings: [...check.warnings, ...findings.map((finding) => `admission would refuse ${describeFinding(finding)}`)],
  };
}

function withAlerts(check: CheckPlan, alerts: Alert[] = []): CheckPlan {
  const server: Server = check.ref.kind === "MachineHealthCheck" ? "management" : "workload";
  const notices = alerts.map(({ reason, message, topic, occasion, needsPerson }): ClusterEvent => ({
    server,
    about: check.ref,
    type: needsPerson ? "Warning" : "Normal",
    reason,
    message,
    topic,
    occasion,
  }));
  const warnings = alerts.filter(({ reason }) => reason !== "RepairHeld").map(({ message }) => message);
  return { ...check, notices: [...check.notices, ...notices], warnings: [...check.warnings, ...warnings] };
}

/** Decides everything about one cluster. Pure: the same arguments always give the same plan. */
export function plan(snapshot: Snapshot, remembered: Memory, settings: Settings, now: number): Plan {
  const { clusterApi: state, refusals } = snapshot;
  const { mode, sweep, brakes } = settings;
  const badSince = stillKnown(remembered.brakes, sweep, now);
  const memory = { ...remembered, brakes: { ...remembered.brakes, badSince } };
  const nodes = brakes.timeFromFirstSeen && snapshot.nodes ? backdated(snapshot.nodes, badSince) : snapshot.nodes;

  const assessments = assess({ ...snapshot, nodes }, now);
  const braked = brake(snapshot, assessments, memory, settings, now);
  const [{ ofMachines, ofNodes }, { holds }] = [assessments, braked];
  const alerts = groupBy(braked.alerts, ({ check }) => describeObject(check));
  const checks = [
    ...(state
      ? ofMachines.map((of) =>
          withFindings(planMachineCheck(of, { state, refusals, holds, now }), validateMachineCheck(of.check)),
        )
      : []),
    ...(ofNodes?.assessments.map((of) =>
      withFindings(
        planNodeCheck(of, ofNodes.context, ofNodes.moves, holds),
        validateNodeCheck(of.check, ofNodes.context.state),
      ),
    ) ?? []),
  ].map((check) => withAlerts(check, alerts.get(describeRef(check.ref))));
  const wouldRepair = checks
    .filter((check) => !isEnforced(check, mode))
    .flatMap(({ tasks }) => tasks.filter(({ purpose }) => purpose === "repair").map(({ subject }) => subject));
  const announced = new Set(memory.mode === mode ? memory.wouldRepair : []);

  return {
    cluster: snapshot.name,
    now,
    mode,
    checks,
    problems: snapshot.problems,
    wouldRepair: wouldRepair.filter((subject) => !announced.has(subject)),
    braked,
    memory: { ...memory, mode, unreachable: undefined, wouldRepair, brakes: braked.memory },
    wakeUp: earliest([braked, ...checks].map(({ wakeUp }) => wakeUp)),
  };
}
