// Why one node is, or is not, being repaired. `explain -o json` prints this.
import * as z from "zod";
import { isActive } from "../checks/target.ts";
import { transitionsOf } from "../health/transitions.ts";
import { instanceIdOf } from "../objects/cloud.ts";
import { describeRef } from "../objects/metadata.ts";
import { nearest } from "../parsing/issues.ts";
import { type CheckPlan, isEnforced } from "../planner/check-plan.ts";
import type { Plan } from "../planner/plan.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { timestamp } from "../values/time.ts";
import { instanceOfTarget, optionalTimestamp, reportTarget, type TargetReport } from "./targets.ts";

const text = z.string().optional();

const selectingCheckSchema = z.object({
  check: z.string(),
  target: z.string(),
  standing: z.object({ state: z.string(), why: text }),
  enforced: z.boolean(),
  verdict: z.string(),
  evidence: z.array(z.string()),
  messages: z.array(z.string()).optional(),
  gate: z.object({ open: z.boolean(), arithmetic: z.string() }).optional(),
  /** A brake holds if it says what lifts it. */
  brakes: z.array(z.object({ name: z.string(), why: z.string(), lifts: text, until: text })),
  repair: z.object({ state: z.string(), detail: z.string() }).optional(),
  next: z.object({ what: z.string(), at: text }),
});
export type SelectingCheck = z.infer<typeof selectingCheckSchema>;

export const explanationSchema = z.object({
  at: z.string(),
  /** Whether the Node exists. Absent if the Nodes were not read, as when the cluster has no check. */
  exists: z.boolean().optional(),
  /** Of a name that is neither a Node's nor a Machine's: the nearest that is. */
  nearest: text,
  isKnown: z.boolean(),
  instance: text,
  checks: z.array(selectingCheckSchema),
  /** When each watched condition changed within the last hour, oldest first. */
  transitions: z
    .array(z.object({ condition: z.string(), times: z.array(z.string()), isFlapping: z.boolean() }))
    .optional(),
});
export type Explanation = z.infer<typeof explanationSchema>;

function nextFor({ verdict, deadline, repair }: TargetReport, check: CheckPlan): SelectingCheck["next"] {
  if (!isActive(check)) return { what: `nothing, while the check is ${check.standing.state}` };
  if (verdict === "pending") return { what: "it turns unhealthy, unless it recovers first", at: deadline };
  if (!repair) return { what: verdict === "healthy" ? "nothing; it is healthy" : "nothing, until it can be judged" };
  const { state, detail, holds = [], ladder = [] } = repair;
  const ends = holds.map(({ until }) => until);
  const step = ladder.findIndex((each) => each.state === "running");
  const [running, following] = [ladder[step], ladder[step + 1]];
  if (state === "held") {
    const at = ends.includes(undefined)
      ? undefined
      : ends.toSorted((a = "", b = "") => Date.parse(a) - Date.parse(b)).at(-1);
    return { what: `the repair starts when ${holds.map(({ lifts }) => lifts).join("; and when ")}`, at };
  }
  if (state === "running" && repair.step)
    return { what: `${detail}${running?.ends ? ", at the latest" : ""}`, at: running?.ends };
  if (state === "running" && running?.ends)
    return {
      what: `unless it recovers, ${following ? `a ${following.kind} is requested` : "the repair is given up"}`,
      at: running.ends,
    };
  const words = {
    starting: `the next pass starts the repair: ${detail}`,
    running:
      "the remediator or the Machine's owner does the repair, and fleet-medic waits for the node to recover or be removed",
    blocked: `nothing, since ${detail}`,
    "given-up": "nothing; it needs a person",
    recovering: detail,
  };
  return { what: words[state] };
}

/** The name is a Node's, a Machine's or an instance's. */
export function explain({ nodes, clusterApi }: Snapshot, plan: Plan, name: string): Explanation {
  const checks = plan.checks.flatMap((check) =>
    check.targets
      .filter(({ target }) =>
        [target.object.metadata.name, target.nodeName, instanceOfTarget(target, plan)].includes(name),
      )
      .map((planned): SelectingCheck => {
        const target = reportTarget(planned);
        const { kind, verdict, evidence, messages, repair } = target;
        const proposal = plan.view.proposals.find((each) => each.target === planned.target) ?? planned;
        const [enforced, next] = [isActive(check) && isEnforced(check, plan.mode), nextFor(target, check)];
        return {
          check: describeRef(check.ref),
          target: `${kind} ${target.name}`,
          standing: check.standing,
          enforced,
          verdict,
          evidence,
          messages,
          gate: check.gate && { open: check.gate.open, arithmetic: check.gate.arithmetic },
          brakes: plan.ruling.readingsOf(proposal).map(({ name: brake, why, lifts, until }) => ({
            name: brake,
            why,
            lifts,
            until: optionalTimestamp(until),
          })),
          repair: repair && { state: repair.state, detail: repair.detail },
          next:
            enforced || verdict === "healthy" || !isActive(check)
              ? next
              : {
                  ...next,
                  what: `nothing, since fleet-medic only observes this check. If it were enforced: ${next.what}`,
                },
        };
      }),
  );
  const machines = clusterApi?.machines ?? [];
  const nodeNames = nodes?.map(({ metadata }) => metadata.name);
  const names = [
    ...(nodeNames ?? []),
    ...machines.flatMap(({ metadata, status }) => [metadata.name, status?.nodeRef?.name ?? metadata.name]),
  ];
  const nodeName = machines.find(({ metadata }) => metadata.name === name)?.status?.nodeRef?.name ?? name;
  const node = nodes?.find((each) => each.metadata.name === nodeName || instanceIdOf(each) === name);
  const isKnown = names.includes(name) || node !== undefined || checks.length > 0;
  return {
    at: timestamp(plan.now),
    exists: nodes && node !== undefined,
    isKnown,
    instance: node && instanceIdOf(node),
    nearest: isKnown ? undefined : nearest(name, names),
    checks,
    transitions:
      node &&
      transitionsOf(node, plan.memory.brakes.transitions).map(({ type, times, isFlapping = false }) => ({
        condition: type,
        times: times.map(timestamp),
        isFlapping,
      })),
  };
}
