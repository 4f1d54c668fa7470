// Our verdicts beside those that upstream's controller has written. `compare -o json` prints this.
import * as z from "zod";
import { applyBrakes } from "../arbiter/brakes/apply.ts";
import { type CheckPlan, isActive, type TargetReport } from "../health/report.ts";
import { HEALTH } from "../checks/machine-health-check/conditions.ts";
import { decidingList } from "../checks/machine-health-check/verdict.ts";
import { groupBy } from "../values/collections.ts";
import { findCondition } from "../objects/conditions.ts";
import { describeObject, describeRef } from "../objects/metadata.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Plan } from "../planner/plan.ts";

const differenceSchema = z.object({
  target: z.string(),
  ours: z.string(),
  theirs: z.string(),
  evidence: z.array(z.string()),
});

export const comparisonSchema = z.object({
  cluster: z.string(),
  failure: z.string().optional(),
  checks: z.array(
    z.object({
      check: z.string(),
      /** Why there is nothing of upstream's to compare with. */
      skipped: z.string().optional(),
      agreed: z.int(),
      differences: z.array(differenceSchema),
      wouldHold: z.array(
        z.object({
          target: z.string(),
          isRunning: z.boolean(),
          holds: z.array(z.object({ name: z.string(), why: z.string() })),
        }),
      ),
    }),
  ),
});
export type Comparison = z.infer<typeof comparisonSchema>;

type Theirs = "healthy" | "unhealthy" | "no verdict";

/** By check, and then by the target's name. */
function upstreamVerdicts({ clusterApi, medik8s }: Snapshot): (check: string, target: TargetReport) => Theirs {
  const ofMachines = new Map(
    clusterApi?.machines.map((machine) => [
      machine.metadata.name,
      findCondition(decidingList(machine, clusterApi), HEALTH)?.status,
    ]),
  );
  const ofNodes = new Map(
    medik8s?.checks.map((check) => {
      const listed = check.status?.unhealthyNodes
        ?.filter((entry) => !entry.conditionsHealthyTimestamp)
        .map(({ name }) => name);
      return [describeObject(check), check.status?.observedNodes === undefined ? undefined : new Set(listed)];
    }),
  );
  return (check, { kind, name }) => {
    const isUnhealthy =
      kind === "Node" ? ofNodes.get(check)?.has(name) : { False: true, True: false }[ofMachines.get(name) ?? ""];
    return isUnhealthy === undefined ? "no verdict" : isUnhealthy ? "unhealthy" : "healthy";
  };
}

/** Upstream leaves its last word standing while a timer runs, so an undecided target agrees with anything. */
const differs = ({ verdict }: TargetReport, theirs: Theirs): boolean =>
  (verdict === "healthy" || verdict === "unhealthy") && verdict !== theirs;

/** The brakes' answer if the repairs that upstream has begun were asked for now. */
function holdsOnRepairs({ braked: { cases, scene } }: Plan) {
  const running = new Set(cases.flatMap(({ repair }) => repair?.occasion ?? []));
  const afresh = cases.map((each) => {
    const isRunning = each.repair !== undefined && each.verdict.state === "unhealthy";
    return {
      ...each,
      isRunning,
      ...(isRunning && { repair: undefined, candidate: { check: each.check, target: each.target } }),
    };
  });
  const repairs = scene.memory.repairs.filter(({ occasion }) => !running.has(occasion));
  const { holds } = applyBrakes(afresh, { ...scene, memory: { ...scene.memory, repairs } });
  const held = afresh.flatMap(({ check, target: { kind, metadata }, candidate, isRunning }) => {
    const found = candidate && holds.get(candidate)?.map(({ name, why }) => ({ name, why }));
    return found
      ? { check: describeObject(check), held: { target: `${kind} ${metadata.name}`, isRunning, holds: found } }
      : [];
  });
  return groupBy(held, ({ check }) => check);
}

function whySkipped({ ref, standing, handedOver }: CheckPlan): string | undefined {
  if (!isActive({ standing })) return `${standing.state}: ${standing.why}`;
  if (!handedOver) return undefined;
  return ref.kind === "MachineHealthCheck"
    ? "it is adopted, so its conditions are our own"
    : "no medik8s operator runs here, so its status is not upstream's";
}

export function compare(snapshot: Snapshot, plan: Plan): Comparison {
  const [theirsOf, held] = [upstreamVerdicts(snapshot), holdsOnRepairs(plan)];
  const checks = plan.checks.map((each): Comparison["checks"][number] => {
    const { ref, targets } = each;
    const check = describeRef(ref);
    const skipped = whySkipped(each);
    if (skipped) return { check, skipped, agreed: 0, differences: [], wouldHold: [] };
    const differences = targets.flatMap((target) => {
      const [{ kind, name, verdict, evidence }, theirs] = [target, theirsOf(check, target)];
      return differs(target, theirs) ? { target: `${kind} ${name}`, ours: verdict, theirs, evidence } : [];
    });
    return {
      check,
      agreed: targets.length - differences.length,
      differences,
      wouldHold: held.get(check)?.map((of) => of.held) ?? [],
    };
  });
  return { cluster: plan.cluster, checks };
}
