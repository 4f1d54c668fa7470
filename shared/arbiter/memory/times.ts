// Remembered times belong to one object, not to its name, and lie in the past.
import { subjectOf, type Target } from "../../checks/target.ts";
import type { KubeObject } from "../../objects/metadata.ts";
import { MINUTE, timeOf } from "../../values/time.ts";
import type { BrakeMemory, Times } from "./schema.ts";

/** The end of the UID is enough to tell an object from the last of its name, and keeps the memory small. */
export const keyFor = ({ metadata }: KubeObject, name: string): string => `${name} #${metadata.uid?.slice(-8) ?? ""}`;

/** Format version 1 kept times by name alone. One of those is the object's if it is not older than the object. */
export function recallTime(times: Times | undefined, object: KubeObject, name: string): number | undefined {
  const byName = times && Object.hasOwn(times, name) ? times[name] : undefined;
  const isOwn = byName !== undefined && byName >= timeOf(object.metadata.creationTimestamp);
  return times?.[keyFor(object, name)] ?? (isOwn ? byName : undefined);
}

export const targetKey = (target: Target): string => keyFor(target.object, subjectOf(target));
export const recallFor = (times: Times, target: Target): number | undefined =>
  recallTime(times, target.object, subjectOf(target));

/** A pass whose clock was ahead may have left times in the future. They are taken to be now. */
export function withoutFutureTimes(memory: BrakeMemory, now: number): BrakeMemory {
  const past = (time: number): number => (time > now + MINUTE ? now : time);
  const allPast = (times: Times): Times =>
    Object.fromEntries(Object.entries(times).map(([key, time]) => [key, past(time)]));
  return {
    ...memory,
    repairs: memory.repairs.map((repair) => ({ ...repair, at: past(repair.at) })),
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
    seenAt: memory.seenAt && past(memory.seenAt),
    sightings: memory.sightings?.map((sighting) => ({ ...sighting, at: past(sighting.at) })),
  };
}
