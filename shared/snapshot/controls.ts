// What people have ordered: stops, releases of holds, and repairs.
import * as z from "zod";

const text = z.string().optional();

/** What a person agreed to when ordering the repair of `scope.node`. */
export const repairOrderSchema = z.object({
  instance: z.string(),
  /** An order that begins with a reboot is void once the node has booted again. */
  bootId: text,
  steps: z.array(z.enum(["reboot", "replace"])).min(1),
});
export type RepairOrder = z.infer<typeof repairOrderSchema>;

/** A stop, the release of a hold, or an order for one repair. With no cluster it is for the whole fleet. */
export const controlSchema = z.object({
  action: z.enum(["stop", "release", "repair"]),
  scope: z.object({ cluster: text, check: text, node: text, zone: text, pool: text }),
  reason: z.string(),
  at: z.number(),
  until: z.number().optional(),
  /** Who made it. */
  by: text,
  repair: repairOrderSchema.optional(),
});
export type Control = z.infer<typeof controlSchema>;
export type Scope = Control["scope"];

export const isInForce = ({ until }: Control, now: number): boolean => until === undefined || now < until;

/** A stop of a management cluster covers its workload clusters. */
export const coversCluster = ({ cluster, ...rest }: Scope, name: string): boolean =>
  cluster === undefined || cluster === name || (name.startsWith(`${cluster}/`) && !Object.values(rest).some(Boolean));

export function describeScope({ cluster, check, node, zone, pool }: Scope): string {
  const part = Object.entries({ check, node, zone, pool }).find(([, name]) => name !== undefined);
  return cluster === undefined ? "the fleet" : `${part ? `${part.join(" ")} of ` : ""}cluster ${cluster}`;
}

/** One scope has at most one control of each action. */
export const controlKey = ({ action, scope }: Pick<Control, "action" | "scope">): string =>
  JSON.stringify([action, scope.cluster, scope.check, scope.node, scope.zone, scope.pool]);
