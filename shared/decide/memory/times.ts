// Remembered times belong to one object, not to its name, and lie in the past.
import { describeObject, type KubeObject } from "../../model/objects/metadata.ts";
import { perObject } from "../../values/cached.ts";
import { MINUTE, timeOf } from "../../values/time.ts";
import type { Target } from "../contract/target.ts";
import type { BrakeMemory, Times } from "./schema.ts";

/** What a time is kept under. Format version 1 kept it by the name alone. */
export interface TimeKey {
  name: string;
  key: string;
  born: number;
}

/** The end of the UID is enough to tell an object from the last of its name, and keeps the memory small. */
export const timeKey = ({ metadata }: KubeObject, name: string): TimeKey => ({
  name,
  key: `${name} #${metadata.uid?.slice(-8) ?? ""}`,
  born: timeOf(metadata.creationTimestamp),
});

/** A time that was kept by name is the object's if it is not older than the object. */
export function recallTime(times: Times, { name, key, born }: TimeKey): number | undefined {
  const own = times[key];
  if (own !== undefined) return own;
  const byName = Object.hasOwn(times, name) ? times[name] : undefined;
  return byName !== undefined && byName >= born ? byName : undefined;
}

const ownKey = perObject((object: KubeObject) => timeKey(object, describeObject(object)));

export const objectKey = (object: KubeObject): string => ownKey(object).key;
export const targetKey = (target: Target): string => objectKey(target.object);
export const recallFor = (times: Times, target: Target): number | undefined => recallTime(times, ownKey(target.object));

const latestIn = perObject((times: Times) => Object.values(times).reduce((a, b) => Math.max(a, b), -Infinity));

/** A pass whose clock was ahead may have left times in the future. They are taken to be now. */
export function withoutFutureTimes(memory: BrakeMemory, now: number): BrakeMemory {
  const past = (time: number): number => (time > now + MINUTE ? now : time);
  const atInPast = <T extends { at: number }>(each: T): T => (past(each.at) === each.at ? each : { ...each, at: now });
  const allPast = (times: Times): Times =>
    latestIn(times) > now + MINUTE
      ? Object.fromEntries(Object.entries(times).map(([key, time]) => [key, past(time)]))
      : times;
  return {
    ...memory,
    repairs: memory.repairs.map(atInPast),
    loops: memory.loops.map((loop) => ({
      ...loop,
      since: past(loop.since),
      goneSince: loop.goneSince && past(loop.goneSince),
    })),
    outages: memory.outages.map((outage) => ({ ...outage, endedAt: outage.endedAt && past(outage.endedAt) })),
    heldSince: allPast(memory.heldSince),
    changingSince: allPast(memory.changingSince),
    badSince: allPast(memory.badSince),
    downSince: memory.downSince && allPast(memory.downSince),
    destroyed: memory.destroyed && allPast(memory.destroyed),
    // Even a second ahead, it would make the budget that this pass takes look like an earlier repair's.
    seenAt: memory.seenAt && Math.min(memory.seenAt, now),
    sightings: memory.sightings?.map(atInPast),
  };
}
