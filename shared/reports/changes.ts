// How a cluster's episodes have changed since the last pass.
import { isActive } from "../checks/target.ts";
import { describeRef } from "../objects/metadata.ts";
import { POLICY } from "../objects/policy.ts";
import { isEnforced, type TargetPlan } from "../planner/check-plan.ts";
import type { Memory } from "../planner/memory.ts";
import type { Plan } from "../planner/plan.ts";
import { indexBy } from "../values/collections.ts";
import { MINUTE } from "../values/time.ts";
import { brief, type Episode, episodesIn, keyOf, malformedChecks } from "./episodes.ts";
import { shortNameOf } from "./targets.ts";

export interface Change {
  what: "began" | "escalated" | "given-up" | "ended" | "forgotten";
  episode: Episode;
}

export interface Changes {
  open: Episode[];
  changes: Change[];
}

/** One failed read is no news: it is tried again within seconds. */
const UNREACHABLE_AFTER = MINUTE;

/** How an episode that the pass did not see has ended. Nothing if it goes on unseen. */
function endingIn(plan: Plan): (episode: Episode) => { what: Change["what"]; result: string } | undefined {
  const checks = indexBy(plan.checks, ({ ref }) => describeRef(ref));
  const malformed = new Set(malformedChecks(plan).map(({ check }) => check));
  const indexes = new Map<string, Map<string, TargetPlan>>();
  const ended = (result: string) => ({ what: "ended" as const, result });

  return ({ type, check: name = "", target = "", would }) => {
    const check = checks.get(name);
    if (type !== "repair" && type !== "hold") return ended("over");
    if (!check) return malformed.has(name) ? undefined : ended("its check is gone");
    if (!isActive(check)) return type === "hold" ? ended(`its check is ${check.standing.state}`) : undefined;
    if (would === isEnforced(check, plan.mode))
      return { what: "forgotten", result: `its check is now ${would ? "enforced" : "only observed"}` };

    const targets = indexes.get(name) ?? indexBy(check.targets, (each) => shortNameOf(each.target));
    indexes.set(name, targets);
    const report = targets.get(target);
    if (!report)
      return ended(
        check.ref.kind === POLICY.kind
          ? "it is replaced or gone, or no longer selected"
          : "it is gone, or no longer selected",
      );
    // A policy's repair lasts until its node is let go.
    if (type === "repair" && report.step && report.progress) return undefined;
    if (report.verdict.state === "healthy") return ended("it is healthy again");
    // A timer that has restarted lifts nothing: the same hold would be announced again when it runs out.
    return type === "hold" && report.verdict.state === "unhealthy" ? ended("lifted") : undefined;
  };
}

/** Without a plan the cluster could not be read, and all that was going on is taken to go on. */
export function changesSince(before: Episode[], plan: Plan | undefined, { unreachable }: Memory, now: number): Changes {
  if (!plan) {
    if (
      !unreachable ||
      now - unreachable.since < UNREACHABLE_AFTER ||
      before.some(({ type }) => type === "unreachable")
    )
      return { open: before, changes: [] };
    const episode: Episode = {
      type: "unreachable",
      reason: brief(unreachable.why),
      would: false,
      needsPerson: true,
      since: unreachable.since,
    };
    return { open: [...before, episode], changes: [{ what: "began", episode }] };
  }

  const [known, seen] = [indexBy(before, keyOf), indexBy(episodesIn(plan), keyOf)];
  const result: Changes = { open: [], changes: [] };
  const endingOf = endingIn(plan);
  for (const episode of before.filter((each) => !seen.has(keyOf(each)))) {
    const ending = endingOf(episode);
    if (ending) result.changes.push({ what: ending.what, episode: { ...episode, until: now, result: ending.result } });
    else result.open.push(episode);
  }
  for (const [key, current] of seen) {
    const earlier = known.get(key);
    const episode = { ...current, since: earlier?.since ?? now, reason: earlier?.reason ?? current.reason };
    // What was asked for says more than how the request stands now.
    if (earlier?.action && earlier.step === episode.step) episode.action = earlier.action;
    result.open.push(episode);
    if (episode.isGivenUp && !earlier?.isGivenUp) result.changes.push({ what: "given-up", episode });
    else if (!earlier) result.changes.push({ what: "began", episode });
    else if ((episode.step ?? 0) > (earlier.step ?? 0)) result.changes.push({ what: "escalated", episode });
  }
  return result;
}
