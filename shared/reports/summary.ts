// What a pass leaves in the store for people to read.
import * as z from "zod";
import { describeRef } from "../objects/metadata.ts";
import { isLeftToAnother } from "./episodes.ts";
import { isEnforced, type Plan } from "../planner/plan.ts";

const faultSchema = z.object({
  check: z.string(),
  kind: z.string(),
  name: z.string(),
  node: z.string().optional(),
  verdict: z.string(),
  repair: z.string().optional(),
  detail: z.string(),
  enforced: z.boolean(),
});
export type Fault = z.infer<typeof faultSchema>;

export const summarySchema = z.object({
  /** When the pass began to read. */
  at: z.number(),
  mode: z.string(),
  checks: z.array(z.object({ kind: z.string(), name: z.string(), uid: z.string().optional(), standing: z.string() })),
  counts: z.object({ healthy: z.int(), pending: z.int(), unhealthy: z.int(), repairing: z.int(), held: z.int() }),
  zones: z.array(z.object({ name: z.string(), nodes: z.int(), down: z.int() })),
  /** Running repairs first. */
  faults: z.array(faultSchema),
});
export type Summary = z.infer<typeof summarySchema>;

const MOST_FAULTS = 500;
const LONGEST_DETAIL = 400;

export const isHandedOn = ({ repair }: Pick<Fault, "repair">): boolean =>
  repair === "running" || repair === "recovering";
const isHeld = ({ repair, detail }: Fault): boolean =>
  repair === "held" || (repair === "blocked" && !isLeftToAnother({ detail })) || repair === "given-up";

export function summarize({ now, mode, checks, braked }: Plan): Summary {
  const faults = checks.flatMap((check) =>
    check.targets
      .filter(({ verdict, repair }) => verdict !== "healthy" || repair)
      .map(({ kind, name, node, verdict, evidence, repair }): Fault => ({
        check: describeRef(check.ref),
        kind,
        name,
        node,
        verdict,
        repair: repair?.state,
        detail: (repair?.detail ?? evidence.join("; ")).slice(0, LONGEST_DETAIL),
        enforced: isEnforced(check, mode),
      })),
  );
  // Checks may overlap, and a node counts once.
  const distinct = (targets: { name: string; node?: string | undefined }[]): number =>
    new Set(targets.map(({ node, name }) => node ?? name)).size;
  const having = (wanted: string): number =>
    distinct(checks.flatMap(({ targets }) => targets.filter(({ verdict }) => verdict === wanted)));
  const repairing = distinct(faults.filter(isHandedOn));
  const { all, zones } = braked.scene.census;
  return {
    at: now,
    mode,
    checks: checks.map(({ ref: { kind, name, uid }, standing }) => ({ kind, name, uid, standing: standing.state })),
    counts: {
      healthy: having("healthy"),
      pending: having("pending"),
      unhealthy: having("unhealthy"),
      repairing,
      held: distinct(faults.filter((fault) => isHandedOn(fault) || isHeld(fault))) - repairing,
    },
    zones: (zones.size > 0 || all.size === 0 ? [...zones] : [["", all] as const]).map(([name, { size, up }]) => ({
      name,
      nodes: size,
      down: size - up,
    })),
    faults: faults.toSorted((a, b) => Number(isHandedOn(b)) - Number(isHandedOn(a))).slice(0, MOST_FAULTS),
  };
}
