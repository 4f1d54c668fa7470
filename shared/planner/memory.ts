import * as z from "zod";
import { brakeMemorySchema } from "../arbiter/brakes/memory.ts";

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
  brakes: brakeMemorySchema.prefault({}),
});
export type Memory = z.infer<typeof memorySchema>;

export const noMemory = (): Memory => memorySchema.parse({});

export function rememberFailure(memory: Memory, why: string, now: number): Memory {
  return {
    ...memory,
    failingSince: memory.failingSince ?? now,
    unreachable: { since: memory.unreachable?.since ?? now, why },
  };
}
