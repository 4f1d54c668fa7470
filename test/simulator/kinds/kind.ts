import type { Check, Setup } from "../history.ts";
import type { Random } from "../random.ts";
import type { Stored } from "../world/api.ts";
import type { Host } from "../world/host.ts";

/** A kind of check, as the manual describes it. */
export interface Kind {
  name: Check["kind"];
  shortName: string;
  server: "management" | "workload";
  needsMachines: boolean;
  randomRepair(random: Random): Pick<Check, "steps" | "stepTimeout" | "healthyDelay">;
  objectOf(check: Check, setup: Setup): Stored;
  /** Whether the host has the object that this kind selects. */
  canSelect(host: Host): boolean;
  /** When a fault that is no Node condition is overdue. */
  otherDeadline(host: Host): number | undefined;
  /** How a percentage of the targets is rounded for the gate. */
  round(count: number): number;
  poolOf(host: Host, check: Check): string;
}

export const selectorOf = ({ pools }: Check) => ({
  matchExpressions: [{ key: "pool", operator: "In", values: pools }],
});

export const rulesOf = ({ watches }: Check, timeout: object) =>
  watches.flatMap((type) =>
    (type === "Ready" ? ["False", "Unknown"] : ["True"]).map((status) => ({ type, status, ...timeout })),
  );
