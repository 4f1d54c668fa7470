import { onsetOf } from "../../health/evaluator.ts";
import type { Candidate, Hold, Holds } from "../../health/repair.ts";
import { describeScope } from "../../snapshot/controls.ts";
import { inByteOrder } from "../../objects/metadata.ts";
import { type Brake, type Case, hasCause, isHold, type Reading, type Scene } from "./brake.ts";
import { changeOf, controlPlaneChanging } from "./control-plane-changing.ts";
import type { BrakeMemory } from "./memory.ts";
import { clusterBlackout, recovering, zoneOutage } from "./outage.ts";
import { type Pace, paceOf, type Reservation } from "./pace.ts";
import { loopOf, repairLoop } from "./repair-loop.ts";
import { controlsOn, stopped } from "./stopped.ts";

/** The brakes that doubt a repair, and that a person may overrule. */
const DOUBTS: Record<string, Brake> = {
  ControlPlaneChanging: controlPlaneChanging,
  ClusterBlackout: clusterBlackout,
  ZoneOutage: zoneOutage,
  Recovering: recovering,
  RepairLoop: repairLoop,
};

export interface Braking {
  holds: Holds;
  /** By target. */
  reservations: ReadonlyMap<string, Reservation>;
  memory: BrakeMemory;
  /** Every brake's finding for one target, whether it holds or not. */
  read(this: void, target: Case): Reading[];
}

/** A person who names one node has looked at it. A whole zone or pool still goes at a pace. */
function exemptionOf(target: Case, scene: Scene): { why: string; fromPace: boolean } | undefined {
  if (hasCause(target, "annotation")) return { why: "a person asked for this repair", fromPace: true };
  const releases = controlsOn(target, "release", scene);
  const release = releases.find(({ scope }) => scope.node !== undefined) ?? releases[0];
  return release && { why: `${describeScope(release.scope)} is released`, fromPace: release.scope.node !== undefined };
}

function readAll(target: Case, scene: Scene, pace: Pace): { doubts: Reading[]; pacing: Reading[] } {
  const exemption = exemptionOf(target, scene);
  const overruled = (reading: Reading): Reading =>
    exemption && isHold(reading) ? { name: reading.name, why: `${reading.why}, but ${exemption.why}` } : reading;
  const doubts = Object.entries(DOUBTS).map(([name, brake]) => overruled({ name, ...brake(target, scene) }));
  return {
    doubts: [{ name: "Stopped", ...stopped(target, scene) }, ...doubts],
    pacing: exemption?.fromPace ? pace.read(target).map(overruled) : pace.read(target),
  };
}

/** Oldest fault first. A fault with no timer dates from when it was first held, and ours go before those we only observe. */
export function inTurn(cases: Case[], { memory, now }: Scene): Case[] {
  const age = ({ verdict, subject }: Case): number =>
    Math.min(verdict.state === "unhealthy" ? onsetOf(verdict.symptoms) : now, memory.heldSince[subject] ?? now);
  return cases.toSorted(
    (a, b) => Number(b.handedOver) - Number(a.handedOver) || age(a) - age(b) || inByteOrder(a.subject, b.subject),
  );
}

/** Brakes come after a check's own rules, and can only hold a repair that those would start. */
export function applyBrakes(cases: Case[], before: Scene): Braking {
  const { now, guards } = before;
  const memory: BrakeMemory = { ...before.memory, loops: [...before.memory.loops], heldSince: {}, changingSince: {} };
  const scene = { ...before, memory: { ...before.memory, loops: memory.loops } };
  const pace = paceOf(cases, scene);
  const holds = new Map<Candidate, Hold[]>();
  const inItsTurn = new Map<Case, ReturnType<typeof readAll>>();
  const reservations = new Map<string, Reservation>();

  // A target that has had its hour does not get another for the next step of its ladder, or after a failed read.
  if (changeOf(scene) || scene.controlPlane?.problem)
    for (const { subject, verdict, candidate, isControlPlane } of cases) {
      const since = scene.memory.changingSince[subject] ?? (candidate && changeOf(scene) ? now : undefined);
      if (since !== undefined && verdict.state !== "healthy" && !isControlPlane) memory.changingSince[subject] = since;
    }

  for (const target of inTurn(
    cases.filter(({ candidate }) => candidate),
    scene,
  )) {
    const { candidate, subject, repair } = target;
    const { doubts, pacing } = readAll(target, scene, pace);
    inItsTurn.set(target, { doubts, pacing });
    const cannotStart = guards.failedStarts.has(subject);
    const found = (doubts.some(isHold) || cannotStart ? doubts : pacing).filter(isHold);
    const loop = found.some(({ name }) => name === "RepairLoop") && loopOf(target, scene);
    if (loop && !memory.loops.includes(loop)) memory.loops.push(loop);

    if (candidate && found.length > 0) {
      holds.set(candidate, found);
      memory.heldSince[subject] = scene.memory.heldSince[subject] ?? now;
    } else if (!repair && !cannotStart) {
      const reservation = pace.take(target, exemptionOf(target, scene)?.fromPace ?? false);
      if (reservation) reservations.set(subject, reservation);
    }
  }
  return {
    holds,
    reservations,
    memory,
    read: (target) => Object.values(inItsTurn.get(target) ?? readAll(target, scene, pace)).flat(),
  };
}
