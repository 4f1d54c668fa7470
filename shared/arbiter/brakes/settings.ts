import * as z from "zod";
import { duration, durationSchema, parseNanoseconds } from "../../values/duration.ts";
import { HOUR, SECOND } from "../../values/time.ts";

const lengthSchema = durationSchema.refine(
  (text) => parseNanoseconds(text) === undefined || (duration(text).ms >= SECOND && duration(text).ms <= 7 * 24 * HOUR),
  "must be from 1s to 168h",
);
const whole = (least: number, most: number) =>
  z.int().min(least, `must be from ${least} to ${most}`).max(most, `must be from ${least} to ${most}`);

/** More would not fit the table item that counts them. */
export const LARGEST_BUDGET = 5000;

const tunable = <Shape extends z.ZodRawShape>(shape: Shape, description: string) =>
  z
    .union([z.boolean(), z.strictObject(shape).partial()])
    .optional()
    .describe(`${description} false switches it off.`);
const share = { percent: whole(1, 100), atLeast: whole(1, LARGEST_BUDGET) };

export const brakesSchema = z.strictObject({
  controlPlaneChanging: tunable({ atMost: lengthSchema }, "Holds workers while the control plane changes."),
  clusterBlackout: tunable(share, "Holds while most of the cluster is down."),
  zoneOutage: tunable(share, "Holds while most of the target's zone is down."),
  recovering: tunable({ for: lengthSchema }, "Holds just after an outage has ended."),
  tooManyInFlight: tunable(share, "Limits a check's repairs at one time."),
  hourlyBudget: tunable(share, "Limits the repairs that a cluster starts in an hour."),
  repairLoop: tunable({ times: whole(1, 100), within: lengthSchema }, "Holds a node or pool that repairs do not mend."),
  timeFromFirstSeen: z
    .boolean()
    .optional()
    .describe("Time a fault from when it was first seen, though its timestamp moves."),
});
export type WrittenBrakes = z.infer<typeof brakesSchema>;

export const fleetBudgetSchema = z
  .union(
    [z.literal(false), whole(1, LARGEST_BUDGET)],
    `must be an unquoted number from 1 to ${LARGEST_BUDGET}, or false`,
  )
  .optional()
  .describe("The most repairs that the whole fleet starts in an hour. false switches it off.");

export interface Share {
  percent: number;
  atLeast: number;
}

/** A brake that is absent is switched off. Lengths of time are milliseconds. */
export interface BrakeSettings {
  controlPlaneChanging?: { atMost: number } | undefined;
  clusterBlackout?: Share | undefined;
  zoneOutage?: Share | undefined;
  recovering?: { for: number } | undefined;
  tooManyInFlight?: Share | undefined;
  hourlyBudget?: Share | undefined;
  fleetBudget?: number | undefined;
  repairLoop?: { times: number; within: number } | undefined;
  timeFromFirstSeen?: boolean | undefined;
}

export const NO_BRAKES: BrakeSettings = {};

function layered<T extends object>(defaults: T, written: (boolean | Partial<T> | undefined)[]): T | undefined {
  if (written.findLast((layer) => layer !== undefined) === false) return undefined;
  return written.reduce<T>((merged, layer) => (typeof layer === "object" ? { ...merged, ...layer } : merged), defaults);
}

/** Later layers win, field by field: the fleet's, the cluster's, the workload cluster's. */
export function brakeSettings(
  layers: (WrittenBrakes | undefined)[] = [],
  fleetBudget: number | false = 100,
): BrakeSettings {
  const of = <Name extends keyof WrittenBrakes>(name: Name) => layers.map((layer) => layer?.[name]);
  const changing = layered({ atMost: "1h" }, of("controlPlaneChanging"));
  const recovering = layered({ for: "2m" }, of("recovering"));
  const loop = layered({ times: 3, within: "6h" }, of("repairLoop"));
  return {
    controlPlaneChanging: changing && { atMost: duration(changing.atMost).ms },
    clusterBlackout: layered({ percent: 60, atLeast: 3 }, of("clusterBlackout")),
    zoneOutage: layered({ percent: 55, atLeast: 3 }, of("zoneOutage")),
    recovering: recovering && { for: duration(recovering.for).ms },
    tooManyInFlight: layered({ percent: 10, atLeast: 1 }, of("tooManyInFlight")),
    hourlyBudget: layered({ percent: 25, atLeast: 3 }, of("hourlyBudget")),
    fleetBudget: fleetBudget || undefined,
    repairLoop: loop && { times: loop.times, within: duration(loop.within).ms },
    timeFromFirstSeen: of("timeFromFirstSeen").findLast((layer) => layer !== undefined),
  };
}
