// What the store tells a pass beyond its memory: what operators have ordered, and what budget is spent.
import * as z from "zod";
import type { Attempt } from "../parsing/parse.ts";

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

/** When each repair of the last hour began, by its ID. */
export type Ledger = Record<string, number>;

export interface Guards {
  controls: Attempt<Control>;
  /** Read only once a repair is about to start. */
  ledgers?: { cluster: Ledger; fleet: Ledger } | { failure: string } | undefined;
  /** Targets whose repair failed to start in this pass. After anything but a refusal it may have started after all. */
  failedStarts: ReadonlyMap<string, "refused" | "unknown">;
}

export const noGuards = (): Guards => ({ controls: { items: [] }, failedStarts: new Map() });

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
