import * as z from "zod";
import type { Decisions } from "../arbiter/decide.ts";
import { brakeMemorySchema, type PastRepair } from "../arbiter/memory/schema.ts";
import type { CheckRecord } from "../checks/kind.ts";
import { knownCheckSchema } from "../checks/known-checks.ts";
import type { Mode } from "../fleet/fleet.ts";
import { refOf } from "../objects/metadata.ts";
import { isEnforced } from "./check-plan.ts";

/** What one pass over a cluster leaves for the next. Every field has a default: no memory means nothing happened. */
export const memorySchema = z.object({
  mode: z.enum(["observe", "enforce"]).optional(),
  /** Set while passes cannot read the cluster. */
  unreachable: z.object({ since: z.number(), why: z.string() }).optional(),
  /** Set while passes cannot finish, for whatever reason. */
  failingSince: z.number().optional(),
  /** Repairs that we only observe, so that each is announced once. */
  wouldRepair: z.array(z.string()).default([]),
  /** Names of the Events known to be in the cluster. */
  noticed: z.array(z.string()).default([]),
  checks: z.array(knownCheckSchema).default([]),
  brakes: brakeMemorySchema.prefault({}),
});
export type Memory = z.infer<typeof memorySchema>;

export const noMemory = (): Memory => memorySchema.parse({});

/** The memory after a plan, and the repairs that we only observe and that are new to it. */
export function remember(
  before: Memory,
  records: CheckRecord[],
  ruling: Decisions,
  mode: Mode,
): { memory: Memory; wouldRepair: string[] } {
  const observed = ruling.starts.flatMap(({ check, task }) =>
    task.purpose === "repair" && !isEnforced(check, mode) ? task.subject : [],
  );
  const announced = new Set(before.mode === mode ? before.wouldRepair : []);
  const checks = records.flatMap(({ check: { object, handedOver }, requestTypes, replacements, instances }) => {
    const { uid: _, ...ref } = refOf(object);
    return requestTypes ? { ref, handedOver, requestTypes, replacements, instances } : [];
  });
  return {
    memory: { ...before, mode, unreachable: undefined, wouldRepair: observed, checks, brakes: ruling.memory },
    wouldRepair: observed.filter((subject) => !announced.has(subject)),
  };
}

export const withRepairs = (memory: Memory, repairs: PastRepair[]): Memory => ({
  ...memory,
  brakes: { ...memory.brakes, repairs },
});

export function rememberFailure(memory: Memory, why: string, now: number): Memory {
  return {
    ...memory,
    failingSince: memory.failingSince ?? now,
    unreachable: { since: Math.min(memory.unreachable?.since ?? now, now), why },
  };
}
