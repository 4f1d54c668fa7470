// What a check asks of the arbiter, and the answer that it gets.
import { wakeUpFor, type Symptom, type Verdict } from "../../model/health/evaluator.ts";
import type { KubeObject } from "../../model/objects/metadata.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { EFFECTS, writeKey, type Effect, type Write } from "../../model/snapshot/writes.ts";
import { HOUR } from "../../values/time.ts";
import type { Check, Target } from "./target.ts";

/** A repair that hangs must not keep the others waiting for ever. */
export const SLOT_KEPT_FOR = HOUR;

export interface Repair {
  since: number;
  /** When it last took a slot again, having lost its first. */
  resumedAt?: number | undefined;
  /** Tells it from the machine's other repairs. */
  occasion: string;
  /** What its occasion would be if its earlier steps were removed. */
  laterSteps?: string[];
  /**
   * Only one that is running takes a slot. It is `failed-again` once the machine has been well since its last step began:
   * any further step is then paced and counted as a new repair. One that is `waiting` has given up its slot until a person answers or its window opens.
   */
  state: "running" | "waiting" | "failed-again" | "given-up" | "refused";
  /** Something in the cluster still asks for it, so the machine can have no other. */
  isOpen: boolean;
  /** What names its machine even once the Node has gone. */
  instance?: string | undefined;
  /** When it asked for its machine to be destroyed. */
  destroyedAt?: number | undefined;
  /** It began for no fault, as when a person ordered it. */
  isPlanned?: boolean | undefined;
  /** Its step has sent no reboot or termination. */
  isUntried?: boolean | undefined;
  /** The machine was destroyed, and no replacement came. */
  neverJoined?: boolean | undefined;
}

/** The start of a repair, or of its next step. */
export interface Start {
  /** Such as "request a RebootRemediation". */
  action: string;
  /** What these writes do. What a remediator will do is not known, so a request counts as a reboot. */
  effect: Effect;
  /** What the step ends in, such as `destroy` for the cordon before a termination. */
  leadsTo: Effect;
  /** It only repeats evictions that were refused. It needs a free slot, but keeps none and spends no budget. */
  isRetry?: boolean;
  /** Made in order. Most proposals are held, so they are built only if asked for. */
  writes(this: void): Write[];
  /** Made in a round before, once for all repairs that need it. */
  prerequisite?: Write | undefined;
  /** Whoever is asked repairs control-plane nodes one at a time anyway, so upstream does not wait its turn. */
  ownerTakesTurns?: boolean;
}

/** Why a repair cannot start or go on, whatever the brakes say. */
export type Cause =
  | { is: "gate-closed" }
  | { is: "left-to"; check: KubeObject }
  | { is: "other-repair"; request: KubeObject }
  | { is: "requests-unseen"; check: KubeObject; why: string }
  | { is: "control-plane-turn"; first: string }
  | { is: "write-failed"; write: Write; why: string }
  | { is: "owner-refuses"; why: string }
  | { is: "guards"; by: Objection[]; holds?: Objection[] }
  /** One of the kind's own rules, in its own words. */
  | { is: "check-rule"; why: string };

/** One check's wish for one machine. A machine that is healthy and has no repair needs none. */
export interface Proposal {
  target: Target;
  /** The worst verdict of the checks that select the machine. */
  verdict: Verdict;
  running?: Repair | undefined;
  next?: Start | undefined;
  /** `next` begins a new repair in place of the running one, which keeps its slot until then. */
  beginsAnew?: boolean | undefined;
  /** What the check's guards have against the step that `next` is part of. The arbiter enforces them. */
  objections?: Objection[] | undefined;
  blockedBy?: Cause | undefined;
  /** The symptoms that call for `next`, if not all of the check's own do. */
  restsOn?: readonly Symptom[] | undefined;
}

/** Something to tell people of a target, whatever its verdict. */
export interface TargetWarning {
  target: Target;
  reason: string;
  /** The condition that it is about. */
  about: string;
  text: string;
  needsPerson: boolean;
  /** It is told from this time on. */
  due: number;
  /** Set if time alone ends it. */
  until?: number;
}

/** Something for a person to see to that is about no target. */
export type CheckWarning = Pick<TargetWarning, "reason" | "about" | "text" | "due"> & { check: Check };

/** A repair that no proposal shows: one that no check asked for, or one that cannot be ruled out. */
export interface OtherRepair {
  machine: string;
  isControlPlane: boolean;
  cause: Cause;
}

/** What a guard ("not this machine") or a brake ("not now") has against a repair. */
export interface Objection {
  name: string;
  blocks: readonly Effect[];
  why: string;
  /** What would end it. */
  lifts: string;
  /** Set when time alone lifts it. */
  until?: number | undefined;
  /** The zone, pool, node or stop that the reason is about, if not the whole cluster. */
  place?: string | undefined;
  /** Its brake calls a person by itself, however long the hold lasts. */
  hasOwnIncident?: boolean | undefined;
  needsPerson: boolean;
  /** Set if `fleet-medic approve` lifts it. */
  isApprovable?: boolean | undefined;
}

export type Decision =
  { is: "start"; start: Start } | { is: "held"; by: Objection[] } | { is: "blocked"; cause: Cause };

export const causeOf = (decision: Decision | undefined): Cause | undefined =>
  decision?.is === "blocked" ? decision.cause : undefined;

export const needsDecision = ({ verdict, running }: Proposal): boolean =>
  verdict.state !== "healthy" || running !== undefined;

/** A check may start a repair only once its own timer has run out, even if another's already has. */
export function timerOf({ verdict, target }: Proposal): number | undefined {
  const shared = wakeUpFor(verdict);
  const own = wakeUpFor(target.ownVerdict);
  return shared === undefined || own === undefined ? (shared ?? own) : Math.min(shared, own);
}

export const blockedBy = (why: string): Cause => ({ is: "check-rule", why });

export const isUnderWay = ({ running, beginsAnew }: Proposal): boolean =>
  running !== undefined && running.state !== "failed-again" && !beginsAnew;

export const slotEndOf = ({ since, resumedAt = since }: Pick<Repair, "since" | "resumedAt">): number =>
  resumedAt + SLOT_KEPT_FOR;

export const hasSlot = ({ running }: Proposal, now: number): boolean =>
  running?.state === "running" && now < slotEndOf(running);

/** Otherwise its next transition is paced like a new repair, whatever its kind. */
export const goesOnInSlot = (proposal: Proposal, now: number): boolean =>
  isUnderWay(proposal) && hasSlot(proposal, now);

export const spendsBudget = ({ next }: Proposal): boolean => !(next?.isRetry && next.effect === "evict");

/** An objection counts only against a step whose last effect it blocks. The step may still go as far as is harmless. */
export const stops = (
  { blocks }: Pick<Objection, "blocks">,
  { effect, leadsTo }: Pick<Start, "effect" | "leadsTo">,
): boolean =>
  blocks.includes(effect) && (blocks.includes(leadsTo) || EFFECTS.indexOf(effect) > EFFECTS.indexOf(leadsTo));

/** A write that starts it failed in this pass with no clear answer. */
export function mayHaveStarted({ next }: Proposal, failed: Snapshot["failedWrites"]): boolean {
  const failures = failed.size > 0 ? next?.writes().map((write) => failed.get(writeKey(write))) : undefined;
  return failures?.some((failure) => failure && !failure.isRefusal && !failure.startsNoRepair) ?? false;
}
