import { type BrakeSettings, hasSafeguards } from "../arbiter/brakes/setting.ts";
import { buildView } from "../arbiter/build-view.ts";
import { decide, type Ruling } from "../arbiter/decide.ts";
import { timedFromFirstSeen, withoutStaleFaults } from "../arbiter/first-seen.ts";
import { findOverlap } from "../arbiter/overlap.ts";
import type { ClusterView } from "../arbiter/view.ts";
import type { CheckKind } from "../checks/kind.ts";
import type { Mode } from "../fleet/fleet.ts";
import type { Problem } from "../parsing/parse.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { earliest } from "../values/time.ts";
import { type CheckPlan, checkPlans } from "./check-plan.ts";
import { CHECK_KINDS } from "./kinds.ts";
import { type Memory, remember } from "./memory.ts";

export interface Settings {
  mode: Mode;
  /** Milliseconds between sweeps. */
  sweep: number;
  brakes: BrakeSettings;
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
  ruling: Ruling;
  memory: Memory;
  wakeUp: number | undefined;
}

/** Decides everything about one cluster. Pure: the same arguments always give the same plan. */
export function plan(
  read: Snapshot,
  memory: Memory,
  { mode, sweep, brakes: settings }: Settings,
  now: number,
  kinds: readonly CheckKind[] = CHECK_KINDS,
): Plan {
  const remembered = withoutStaleFaults(memory.brakes, sweep, now);
  const snapshot = timedFromFirstSeen(read, remembered, settings);

  const judgements = kinds.map((kind) =>
    kind.judge({ snapshot, now, safeguards: hasSafeguards(settings), knownChecks: memory.checks }),
  );
  const targets = judgements.flatMap((judgement) => judgement.targets);
  const overlap = findOverlap(targets);

  const proposed = judgements.map((judgement) => judgement.propose(overlap.verdictOf));
  const view = buildView(
    {
      snapshot: read,
      now,
      settings,
      memory: remembered,
      unreachableSince: memory.unreachable?.since,
      targets,
      overlap,
    },
    proposed,
  );
  const ruling = decide(view);

  const records = proposed.flatMap((each) => each.record((target) => ruling.decisions.get(target)));
  const checks = checkPlans(records, ruling, overlap);
  const wakeUp = earliest([ruling, ...checks].map((each) => each.wakeUp));
  return {
    cluster: read.name,
    now,
    mode,
    checks,
    problems: read.problems,
    view,
    ruling,
    wakeUp,
    ...remember(memory, records, ruling, mode),
  };
}
