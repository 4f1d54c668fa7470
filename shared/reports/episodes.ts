// What is going on in a cluster, as stretches of time. People are told when one begins, changes or ends.
import * as z from "zod";
import { isRoutineHold } from "../arbiter/brakes/alerts.ts";
import { type CheckPlan, isActive, type TargetReport } from "../health/report.ts";
import { describeRef } from "../objects/metadata.ts";
import { isEnforced, type Plan } from "../planner/plan.ts";

export const episodeSchema = z.object({
  type: z.enum(["repair", "hold", "stop", "invalid", "attention", "unreachable"]),
  check: z.string().optional(),
  /** Such as `Machine web-1`; for a call for attention, its topic. */
  target: z.string().optional(),
  node: z.string().optional(),
  /** The brake of a hold, or the cause of a call for attention. */
  name: z.string().optional(),
  reason: z.string(),
  /** It is only observed: the repair or the hold is what enforcing would do. */
  would: z.boolean(),
  needsPerson: z.boolean(),
  /** Of a repair: the index of its step, what that asks for, and whether every step has failed. */
  step: z.int().optional(),
  action: z.string().optional(),
  isGivenUp: z.boolean().optional(),
  since: z.number(),
  until: z.number().optional(),
  /** How it ended. */
  result: z.string().optional(),
});
export type Episode = z.infer<typeof episodeSchema>;

/** An episode as one pass sees it. */
export type Sighting = Omit<Episode, "since">;

export const keyOf = ({ type, check, target, name, would }: Sighting): string =>
  JSON.stringify([type, check, target, name, would]);

const LONGEST_REASON = 500;
export const brief = (text: string): string => text.slice(0, LONGEST_REASON);

type About = Pick<Episode, "check" | "target" | "node" | "would">;

/** Without the verdict "unhealthy" nothing moves, so what was last seen of the repair stands. */
function repairOf({ verdict, evidence, repair }: TargetReport, about: About, isAskedFor: boolean): Sighting[] {
  if (!repair || verdict !== "unhealthy") return [];
  const { state, detail, ladder = [] } = repair;
  // A Machine that is deleted for some other reason, as in a scale-down, also reads as running.
  const isBegun = (state === "running" && isAskedFor) || state === "given-up" || (state === "starting" && about.would);
  if (!isBegun) return [];
  const ended = ladder.filter((each) => each.state === "ended").length;
  const step = Math.max(0, Math.min(ended, ladder.length - 1));
  const isGivenUp = state === "given-up";
  const action = ladder[step] ? `${ladder[step].kind} (step ${step + 1} of ${ladder.length})` : detail;
  return [
    { type: "repair", ...about, reason: brief(evidence.join("; ")), needsPerson: isGivenUp, step, action, isGivenUp },
  ];
}

/** Such a target is spoken of under the other check. */
export const isLeftToAnother = ({ detail }: { detail: string }): boolean => detail.startsWith("left to ");

function holdsOf({ repair }: TargetReport, { gate }: CheckPlan, about: About): Sighting[] {
  const hold = (name: string, reason: string): Sighting => ({
    type: "hold",
    ...about,
    name,
    reason: brief(reason),
    needsPerson: !isRoutineHold(name),
  });
  if (repair?.holds) return repair.holds.map(({ name, why, lifts }) => hold(name, `${why}. Lifted when ${lifts}`));
  if (repair?.state !== "blocked" || isLeftToAnother(repair)) return [];
  return [gate && !gate.open ? hold("GateClosed", gate.arithmetic) : hold("Blocked", repair.detail)];
}

function sightingsOf(plan: CheckPlan, { mode }: Plan, underRepair: Set<string>): Sighting[] {
  const { ref, standing, handedOver, targets } = plan;
  const [check, would] = [describeRef(ref), !isEnforced(plan, mode)];
  const found: Sighting[] = [];
  if (standing.state === "invalid" || standing.state === "disabled")
    found.push({ type: "invalid", check, reason: brief(standing.why ?? ""), would: false, needsPerson: true });
  if (ref.kind === "MachineHealthCheck" && handedOver && mode === "observe") {
    const reason =
      'it is adopted, but its cluster only observes, so nobody repairs. Enforce, or run "fleet-medic release"';
    found.push({ type: "attention", check, name: "AdoptedButObserved", reason, would: false, needsPerson: true });
  }
  for (const target of isActive(plan) ? targets : []) {
    const about = { check, target: `${target.kind} ${target.name}`, node: target.node, would };
    found.push(...repairOf(target, about, underRepair.has(about.target)), ...holdsOf(target, plan, about));
  }
  return found;
}

/** Checks too malformed to be planned at all. */
export const malformedChecks = ({ problems }: Plan): Sighting[] =>
  problems
    .filter(({ severity, subject }) => severity === "error" && /^(Machine|Node)HealthCheck /.test(subject))
    .map(({ subject, message }) => ({
      type: "invalid",
      check: subject,
      reason: brief(message),
      would: false,
      needsPerson: true,
    }));

export function sight(plan: Plan): Sighting[] {
  const enforced = new Set(
    plan.checks.filter((check) => isEnforced(check, plan.mode)).map(({ ref }) => describeRef(ref)),
  );
  const alerts = plan.braked.alerts
    .filter(({ reason }) => reason !== "RepairHeld")
    .map(({ check: { kind, metadata }, reason, message, topic }): Sighting => {
      const check = describeRef({ apiVersion: "", kind, ...metadata });
      return {
        type: "attention",
        check,
        target: topic,
        name: reason,
        reason: brief(message),
        would: !enforced.has(check),
        needsPerson: true,
      };
    });
  const underRepair = new Set(
    plan.braked.cases.filter(({ repair }) => repair).map(({ target }) => `${target.kind} ${target.metadata.name}`),
  );
  return [
    ...plan.checks.flatMap((check) => sightingsOf(check, plan, underRepair)),
    ...malformedChecks(plan),
    ...alerts,
  ];
}
