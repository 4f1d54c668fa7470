// What people have ordered: stops, and releases of holds.
import * as z from "zod";

const text = z.string().optional();

/** A stop, or the release of a hold. With no cluster it is for the whole fleet. */
export const controlSchema = z.object({
  action: z.enum(["stop", "release"]),
  scope: z.object({ cluster: text, check: text, node: text, zone: text, pool: text }),
  reason: z.string(),
  at: z.number(),
  until: z.number().optional(),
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

/** One scope has at most one stop and one release. */
export const controlKey = ({ action, scope }: Pick<Control, "action" | "scope">): string =>
  JSON.stringify([action, scope.cluster, scope.check, scope.node, scope.zone, scope.pool]);
