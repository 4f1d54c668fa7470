import type { Mode } from "../../deploy/fleet/fleet.ts";
import { CHECK_KINDS } from "../../kinds/list.ts";
import { suspectsIn } from "../../model/health/faults.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { concatenated } from "../../values/collections.ts";
import type { StackWords } from "../../values/command-line.ts";
import type { Problem } from "../../values/parse.ts";
import { earliest } from "../../values/time.ts";
import { buildView } from "../arbiter/build-view.ts";
import { decide, type Decisions } from "../arbiter/decide.ts";
import { distrustingVerdicts } from "../arbiter/node-counts.ts";
import { findOverlap } from "../arbiter/overlap.ts";
import type { ClusterView } from "../arbiter/view.ts";
import { excessSkew } from "../brakes/clock-skew.ts";
import { withUntimedAbsence } from "../brakes/recovering.ts";
import { hasBrakes, type BrakeSettings } from "../brakes/setting.ts";
import type { CheckKind } from "../contract/kind.ts";
import { timedFromFirstSeen, withoutStaleFaults } from "../memory/first-seen.ts";
import { withoutFutureTimes } from "../memory/times.ts";
import { rememberChecks } from "./check-history.ts";
import { checkPlans, type CheckPlan } from "./check-plan.ts";
import { remember, type Memory } from "./memory.ts";

export interface Settings {
  mode: Mode;
  /** Milliseconds between sweeps. */
  sweep: number;
  brakes: BrakeSettings;
  /** For the commands that messages suggest. */
  stack?: StackWords | undefined;
}

export interface Plan {
  cluster: string;
  now: number;
  mode: Mode;
  checks: CheckPlan[];
  problems: Problem[];
  /** Targets whose repair we only observe, and which no earlier pass has announced. */
  wouldRepair: string[];
  view: ClusterView;
  ruling: Decisions;
  memory: Memory;
  wakeUp: number | undefined;
}

/** Decides everything about one cluster. Pure: the same arguments always give the same plan. */
export function plan(
  read: Snapshot,
  memory: Memory,
  { mode, sweep, brakes: settings, stack }: Settings,
  now: number,
  kinds: readonly CheckKind[] = CHECK_KINDS,
): Plan {
  const remembered = withoutStaleFaults(withoutFutureTimes(memory.brakes, now), sweep, now);
  const snapshot = timedFromFirstSeen(read, remembered, settings, now);
  // While the clocks disagree, checks go by the earlier one, and the brakes learn nothing.
  const skew = excessSkew(read, settings);
  const ahead = Math.max(0, -(skew ?? 0));

  const context = {
    snapshot,
    now: now - ahead,
    serverNow: now + (skew ?? 0),
    stack,
    hasBrakes: hasBrakes(settings),
    knownChecks: memory.checks,
    transitions: remembered.transitions,
    badSince: remembered.badSince,
    suspectOf: suspectsIn(remembered),
  };
  const judgements = kinds.map((kind) => kind.judge(context));
  const targets = concatenated(judgements.map((judgement) => judgement.targets));
  const overlap = findOverlap(targets);

  const proposed = judgements.map((judgement) => judgement.propose(overlap.verdictOf));
  const unreachableSince = memory.unreachable?.since;
  const view = buildView(
    { snapshot: read, now, sweep, settings, memory: remembered, unreachableSince, targets, overlap, stack },
    proposed,
  );
  const ruling = {
    ...decide(view),
    ...(skew !== undefined && { memory: withUntimedAbsence(distrustingVerdicts(memory.brakes), view) }),
  };

  // Proposals go by the suspects, so a change of those has them made again.
  const { suspects } = ruling.memory;
  if (JSON.stringify(suspects?.toSorted()) !== JSON.stringify(memory.brakes.suspects?.toSorted()))
    return plan(
      read,
      { ...memory, brakes: { ...memory.brakes, suspects } },
      { mode, sweep, brakes: settings, stack },
      now,
      kinds,
    );

  const records = proposed.flatMap((each) => each.record((target) => ruling.decisions.get(target)));
  const checks = checkPlans(records, ruling, overlap);
  const wakeUp = earliest([ruling.wakeUp, ...checks.map((check) => check.wakeUp && check.wakeUp + ahead)]);
  const checkHistory = rememberChecks(memory.checkHistory, read, now);
  const learnt = remember({ ...memory, checkHistory }, records, ruling, mode);
  return { cluster: read.name, now, mode, checks, problems: read.problems, view, ruling, wakeUp, ...learnt };
}
