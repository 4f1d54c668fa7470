// A kind of check judges, proposes and records. It never starts a repair: only the arbiter does.
import type { Verdict } from "../../model/health/evaluator.ts";
import type { SuspectOf } from "../../model/health/faults.ts";
import type { KnownTransitions } from "../../model/health/transitions.ts";
import type { Survey } from "../../model/objects/signals.ts";
import type { Approval } from "../../model/snapshot/controls.ts";
import type { Harm } from "../../model/snapshot/harm.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import type { ClusterEvent, Effect, Upkeep } from "../../model/snapshot/writes.ts";
import type { StackWords } from "../../values/command-line.ts";
import type { Times } from "../memory/schema.ts";
import type { KnownCheck, KnownInstance, Replacement, Wait } from "./known-checks.ts";
import type { CheckWarning, Decision, Objection, OtherRepair, Proposal, TargetWarning } from "./proposal.ts";
import type { Check, Gate, Target } from "./target.ts";

export interface CheckContext {
  snapshot: Snapshot;
  /** When each fault that still lasts was first seen. */
  badSince: Times;
  now: number;
  /** `now` by the API server's clock. A verdict's date outlives a skew, and stands in for a lost memory. */
  serverNow: number;
  /** False under `--no-brakes`, where a check keeps to upstream's rules even if they are less safe. */
  hasBrakes: boolean;
  /** For the commands that messages suggest. */
  stack?: StackWords | undefined;
  knownChecks: readonly KnownCheck[];
  transitions: KnownTransitions | undefined;
  /** Tells the faults that are taken for a broken detector's. */
  suspectOf: SuspectOf;
}

export interface JudgedChecks {
  targets: Target[];
  propose(verdictOf: (target: Target) => Verdict): Proposals;
}

export interface Proposals {
  proposals: Proposal[];
  otherRepairs?: OtherRepair[];
  targetWarnings?: TargetWarning[];
  checkWarnings?: CheckWarning[];
  /** There is no decision on a target that asked for nothing, or whose repair simply goes on. */
  record(decisionOn: (target: Target) => Decision | undefined): CheckRecord[];
}

/** Where a repair that has begun stands, in the words of its kind. */
export interface Progress {
  state: "running" | "given-up" | "recovering";
  detail: string;
}

export interface StepProgress {
  kind: string;
  template: string;
  timeout?: string | undefined;
  state: "ended" | "running" | "waiting";
  ends?: string | undefined;
}

export interface StepPreview {
  objections: Objection[];
  /** What it would do, as far as the objections let it. */
  harm: Harm | undefined;
  hasUnknownPods: boolean;
}

/** How far a check has come with a step that it carries out itself. */
export interface Stage {
  /** Such as `draining`. */
  phase: string;
  leadsTo: Effect;
  /** The step's reboot or termination is still to be sent. */
  isUnsent?: boolean | undefined;
  drainEnds?: number | undefined;
  /** Which step was left out, and why. */
  skipped?: string | undefined;
  /** The type of the condition that the repair began for. */
  diagnosed?: string | undefined;
  /** What happens if pods are still there when the drain times out. */
  atDrainEnd?: "proceed" | "ask" | undefined;
  /** What it has done so far, and what it will have done once this step's call is sent. */
  harm?: Harm | undefined;
  harmAhead?: Harm | undefined;
  /** What the guards have against the step, even if they let it go further for now. */
  objections?: Objection[] | undefined;
  /** What would need approval, or could not be checked, if it came to a later step. */
  laterObjections?: (Objection & { step: string })[] | undefined;
  /** What a person would agree to by approving the step now. Absent if no guard asks for that. */
  toApprove?: { approval: Approval; objections: { name: string; why: string; covers: string[] }[] } | undefined;
  /** What one of the repair's steps would meet and do if it were taken now. */
  preview(this: void, step: string): StepPreview | undefined;
}

export interface TargetRecord {
  target: Target;
  progress?: Progress | undefined;
  /** The step that runs, or would. Only a check that carries its steps out itself names one. */
  step?: string | undefined;
  ladder?: StepProgress[] | undefined;
  stage?: Stage | undefined;
}

export interface CheckRecord {
  check: Check;
  gate?: Gate | undefined;
  /** Like `notices`, this is built only if asked for: most plans of a pass are made only for their writes. */
  targets(this: void): TargetRecord[];
  warnings: string[];
  /** Status, conditions and clean-up. The type admits no write that could start a repair. */
  upkeep: Upkeep[];
  /** Events that go with no write. */
  notices(this: void): ClusterEvent[];
  wakeUp?: number | undefined;
  /** The kinds of request that the next pass must still read for this check. */
  requestTypes?: KnownCheck["requestTypes"];
  replacements?: Replacement[];
  instances?: KnownInstance[] | undefined;
  survey?: Survey | undefined;
  waits?: Wait[] | undefined;
}

export const NO_CHECKS: JudgedChecks = { targets: [], propose: () => ({ proposals: [], record: () => [] }) };
