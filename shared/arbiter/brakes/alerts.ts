// What the brakes have to tell people.
import { onsetOf } from "../../health/evaluator.ts";
import { groupBy } from "../../values/collections.ts";
import { describeObject, type KubeObject } from "../../objects/metadata.ts";
import { someOf } from "../../values/text.ts";
import { earliest, HOUR, span, timestamp, MINUTE } from "../../values/time.ts";
import { type Braking, inTurn } from "./apply.ts";
import type { Case, Scene } from "./brake.ts";
import { changeOf } from "./control-plane-changing.ts";
import { restartedTimer } from "./first-seen.ts";
import type { BrakeMemory } from "./memory.ts";
import { IN_FLIGHT_FOR, isInFlight } from "./pace.ts";

export interface Alert {
  check: KubeObject;
  reason: "RepairHeld" | "RepairHeldForLong" | "HoldExpired" | "RepairOverdue" | "TimerRestarted";
  /** The brake, if one holds. */
  hold?: string | undefined;
  needsPerson: boolean;
  message: string;
  subjects: string[];
  /** What it is about. Unlike the message, this stays the same while the numbers change. */
  topic: string;
  /** Tells it from an earlier alert of the same topic, even with no memory. */
  occasion: unknown;
}

/** These end by themselves, or are a person's own doing. */
const ROUTINE = new Set(["Stopped", "ControlPlaneChanging", "Recovering", "TooManyInFlight"]);
export const isRoutineHold = (name: string): boolean => ROUTINE.has(name);
const LONG_HOLD = HOUR;
/** A repair is dated by the API server's clock. */
const CLOCK_SLACK = MINUTE;

type Note = Pick<Alert, "reason" | "hold"> & { target: Case; text: string; due?: number };

/** A repair that began before the hold ran out was let through for some other reason. */
function expiredHold({ subject, repair }: Case, { changingSince }: BrakeMemory, scene: Scene): string | undefined {
  const [since, change] = [changingSince[subject], changeOf(scene)];
  const limit = scene.settings.controlPlaneChanging?.atMost;
  if (since === undefined || limit === undefined || !change || scene.now < since + limit) return undefined;
  if (repair && repair.since < since + limit - CLOCK_SLACK) return undefined;
  return `no longer held after ${span(limit)}, though ${change}`;
}

/** With `due`, a note that is said from that time on. */
function notesOn(target: Case, { holds, memory }: Braking, scene: Scene): Note[] {
  const { subject, candidate, repair } = target;
  const found = (candidate && holds.get(candidate)) ?? [];
  const notes: Note[] = [];
  for (const { name, why, lifts } of found) {
    const text = `by ${name}: ${why}. Lifted when ${lifts}`;
    const due = (memory.heldSince[subject] ?? scene.now) + LONG_HOLD;
    notes.push(
      { target, reason: "RepairHeld", hold: name, text: `repair held ${text}` },
      { target, reason: "RepairHeldForLong", hold: name, text: `repair held for over an hour, now ${text}`, due },
    );
  }
  const expired = expiredHold(target, memory, scene);
  if (expired) notes.push({ target, reason: "HoldExpired", text: expired });
  if (repair && isInFlight(target) && scene.settings.tooManyInFlight) {
    const text = "under repair for over an hour, so it no longer keeps other repairs waiting";
    notes.push({ target, reason: "RepairOverdue", text, due: repair.since + IN_FLIGHT_FOR });
  }
  const timer = restartedTimer(target, memory.badSince);
  if (timer && scene.now > timer.first + (timer.timeout?.ms ?? 0)) {
    const text = `${timer.condition?.type} has been bad since ${timestamp(timer.first)}, but its timer keeps restarting; brakes.timeFromFirstSeen would repair it`;
    notes.push({ target, reason: "TimerRestarted", text });
  }
  return notes;
}

const onsetOfCase = ({ verdict }: Case): number | undefined =>
  verdict.state === "unhealthy" && verdict.symptoms.every(({ timeout }) => timeout)
    ? onsetOf(verdict.symptoms)
    : undefined;

function extentOf({ target, hold }: Note): string | undefined {
  if (hold === "ZoneOutage") return target.zone;
  if (hold === "RepairLoop") return target.nodeName ?? target.pool;
  return hold ? "" : target.subject;
}

const topicOf = (note: Note): string =>
  [describeObject(note.target.check), note.reason, note.hold, extentOf(note)].join(" ");

function alertOf(topic: string, { target, reason, hold, text }: Note, subjects: string[]): Alert {
  const message = `${someOf(subjects)}: ${text}`;
  const needsPerson = reason !== "RepairHeld" || !ROUTINE.has(hold ?? "");
  const occasion = [target.subject, onsetOfCase(target)];
  return { check: target.check, reason, hold, needsPerson, message, subjects, topic, occasion };
}

/** Targets that are held alike share one alert, so that an outage does not make thousands. */
export function alertsOf(
  cases: Case[],
  braking: Braking,
  scene: Scene,
): { alerts: Alert[]; wakeUp: number | undefined } {
  const notes = inTurn(cases, scene).flatMap((target) => notesOn(target, braking, scene));
  const dueNow = notes.filter(({ due = 0 }) => due <= scene.now);
  const alerts = [...groupBy(dueNow, topicOf)].flatMap(([topic, alike]) => {
    const subjects = alike.map(({ target }) => target.subject);
    return alike[0] ? alertOf(topic, alike[0], subjects) : [];
  });
  const times = [...notes.map(({ due }) => due), ...[...braking.holds.values()].flat().map(({ until }) => until)];
  return { alerts, wakeUp: earliest(times.filter((time) => time !== undefined && time > scene.now)) };
}
