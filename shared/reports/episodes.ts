// What is going on in a cluster, as stretches of time. People are told when one begins, changes or ends.
import * as z from "zod";
import { type Cause, causeOf } from "../checks/proposal.ts";
import { isActive, type Target } from "../checks/target.ts";
import { evidenceOf } from "../health/evaluator.ts";
import { describeObject, describeRef } from "../objects/metadata.ts";
import { type CheckPlan, isEnforced, type TargetPlan } from "../planner/check-plan.ts";
import type { Plan } from "../planner/plan.ts";
import { describeCause, reportRepair, shortNameOf } from "./targets.ts";

export const episodeSchema = z.object({
  type: z.enum(["repair", "hold", "stop", "invalid", "attention", "unreachable", "order"]),
  check: z.string().optional(),
  /** Such as `Machine web-1`; for a call for attention, its topic. */
  target: z.string().optional(),
  node: z.string().optional(),
  /** The brake of a hold, or the cause of a call for attention. */
  name: z.string().optional(),
  /** The zone, pool, node or stop that a hold is about, if not the whole cluster. */
  place: z.string().optional(),
  reason: z.string(),
  /** It is only observed: the repair or the hold is what enforcing would do. */
  would: z.boolean(),
  needsPerson: z.boolean(),
  /** Of a repair: the index of its step, what that asks for, and whether every step has failed. */
  step: z.int().optional(),
  action: z.string().optional(),
  isGivenUp: z.boolean().optional(),
  /** Why a policy gave it up. */
  failure: z.string().optional(),
  since: z.number(),
  until: z.number().optional(),
  /** Who made a stop, or ordered a repair. */
  by: z.string().optional(),
  /** How it ended. */
  result: z.string().optional(),
});
export type Episode = z.infer<typeof episodeSchema>;

/** An episode as one pass sees it. */
export type SeenEpisode = Omit<Episode, "since">;

export const keyOf = ({ type, check, target, name, would }: SeenEpisode): string =>
  JSON.stringify([type, check, target, name, would]);

const LONGEST_REASON = 500;
export const brief = (text: string): string => text.slice(0, LONGEST_REASON);

type About = Pick<Episode, "check" | "target" | "node" | "would">;

/** Without the verdict "unhealthy" nothing moves, so what was last seen of the repair stands. */
function repairOf(plan: TargetPlan, about: About, isAskedFor: boolean): SeenEpisode[] {
  const repair = plan.verdict.state === "unhealthy" && reportRepair(plan);
  if (!repair) return [];
  const { state, detail, ladder = [] } = repair;
  // A Machine that is deleted for some other reason, as in a scale-down, also reads as running.
  const isBegun = (state === "running" && isAskedFor) || state === "given-up" || (state === "starting" && about.would);
  if (!isBegun) return [];
  const ended = ladder.filter((each) => each.state === "ended").length;
  const step = Math.max(0, Math.min(ended, ladder.length - 1));
  const isGivenUp = state === "given-up";
  const action = ladder[step] ? `${ladder[step].kind} (step ${step + 1} of ${ladder.length})` : detail;
  const reason = brief(evidenceOf(plan.verdict).join("; "));
  return [
    {
      type: "repair",
      ...about,
      reason,
      needsPerson: isGivenUp,
      step,
      action,
      isGivenUp,
      failure: isGivenUp && repair.step ? brief(detail) : undefined,
    },
  ];
}

const NAMES_OF_CAUSES: Partial<Record<Cause["is"], string>> = {
  "gate-closed": "GateClosed",
  "owner-refuses": "OwnerRefused",
  "others-at-work": "OthersAtWork",
  "cloud-unread": "CloudUnreadable",
};

function holdsOf({ decision }: TargetPlan, { gate }: CheckPlan, about: About): SeenEpisode[] {
  if (decision?.is === "held")
    return decision.by.map(({ name, why, lifts, place, needsPerson }) => {
      return { type: "hold", ...about, name, place, reason: brief(`${why}. Lifted when ${lifts}`), needsPerson };
    });
  const cause = causeOf(decision);
  if (!cause || cause.is === "left-to") return [];
  const name = NAMES_OF_CAUSES[cause.is] ?? "Blocked";
  const reason = cause.is === "gate-closed" && gate ? gate.arithmetic : describeCause(cause);
  return [
    {
      type: "hold",
      ...about,
      name,
      reason: brief(reason),
      needsPerson: cause.is !== "others-at-work" && cause.is !== "cloud-unread",
    },
  ];
}

function episodesOfCheck(plan: CheckPlan, { mode }: Plan, underRepair: Set<Target>): SeenEpisode[] {
  const { ref, standing, handedOver, targets } = plan;
  const [check, would] = [describeRef(ref), !isEnforced(plan, mode)];
  const found: SeenEpisode[] = [];
  if (standing.state === "invalid" || standing.state === "disabled")
    found.push({ type: "invalid", check, reason: brief(standing.why ?? ""), would: false, needsPerson: true });
  if (ref.kind === "MachineHealthCheck" && handedOver && mode === "observe" && standing.state !== "deleted") {
    const reason =
      'it is adopted, but its cluster only observes, so nobody repairs. Enforce, or run "fleet-medic release"';
    found.push({ type: "attention", check, name: "AdoptedButObserved", reason, would: false, needsPerson: true });
  }
  for (const each of isActive(plan) ? targets.filter(({ decision, progress }) => decision ?? progress) : []) {
    const about = { check, target: shortNameOf(each.target), node: each.target.nodeName, would };
    found.push(...repairOf(each, about, underRepair.has(each.target)), ...holdsOf(each, plan, about));
  }
  return found;
}

/** Checks too malformed to be planned at all. */
export const malformedChecks = ({ problems }: Plan): SeenEpisode[] =>
  problems
    .filter(
      ({ severity, kind }) => severity === "error" && (kind === "MachineHealthCheck" || kind === "NodeHealthCheck"),
    )
    .map(({ subject, message }) => ({
      type: "invalid",
      check: subject,
      reason: brief(message),
      would: false,
      needsPerson: true,
    }));

export function episodesIn(plan: Plan): SeenEpisode[] {
  const alerts = plan.ruling.alerts
    .filter(({ isOfHold }) => !isOfHold)
    .map(({ check, reason, message, topic, needsPerson }): SeenEpisode => ({
      type: "attention",
      check: describeObject(check.object),
      target: topic,
      name: reason,
      reason: brief(message),
      would: !isEnforced(check, plan.mode),
      needsPerson,
    }));
  const underRepair = new Set(plan.view.proposals.flatMap(({ running, target }) => (running ? target : [])));
  return [
    ...plan.checks.flatMap((check) => episodesOfCheck(check, plan, underRepair)),
    ...malformedChecks(plan),
    ...alerts,
  ];
}
