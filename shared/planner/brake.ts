import { type Alert, alertsOf } from "../arbiter/brakes/alerts.ts";
import { applyBrakes, type Braking } from "../arbiter/brakes/apply.ts";
import type { Case, Scene } from "../arbiter/brakes/brake.ts";
import { takeCensus } from "../arbiter/brakes/census.ts";
import { rememberFaults } from "../arbiter/brakes/first-seen.ts";
import { rememberOutages } from "../arbiter/brakes/outage.ts";
import { forgiveLoops } from "../arbiter/brakes/repair-loop.ts";
import { rememberRepairs } from "../arbiter/brakes/repairs.ts";
import { reportControlPlane } from "../control-plane/report.ts";
import { isInitialized } from "../checks/machine-health-check/verdict.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Assessments } from "./assess.ts";
import { casesOf, lastGoodStarts } from "./cases.ts";
import type { Memory } from "./memory.ts";
import type { Settings } from "./plan.ts";

export interface Braked extends Braking {
  scene: Scene;
  cases: Case[];
  alerts: Alert[];
  wakeUp: number | undefined;
}

/** Sets the scene from the snapshot and the memory, and applies the brakes to what the checks would do. */
export function brake(
  snapshot: Snapshot,
  assessments: Assessments,
  { brakes: before, unreachable }: Memory,
  { brakes: settings, explain }: Settings,
  now: number,
): Braked {
  const { name: cluster, clusterApi, guards } = snapshot;
  const census = takeCensus(snapshot, now);
  const cases = casesOf(assessments, census, now, explain);
  const badSince = rememberFaults(before.badSince, cases);
  const remembered = {
    ...before,
    repairs: rememberRepairs(before.repairs, cases, { cluster, settings, now }),
    outages: rememberOutages(before.outages, census, unreachable?.since, settings, now),
    badSince,
    seenAt: now,
  };
  const scene: Scene = {
    cluster,
    now,
    settings,
    guards,
    census,
    controlPlane: clusterApi?.controlPlane && reportControlPlane(clusterApi.controlPlane),
    isInitialized: clusterApi !== undefined && isInitialized(clusterApi),
    lastGoodStart: cases.length > 0 ? lastGoodStarts(assessments) : new Map(),
    memory: forgiveLoops(remembered, { guards, cluster }),
  };
  const braking = applyBrakes(cases, scene);
  return { ...braking, ...alertsOf(cases, braking, scene), scene, cases };
}
