import { hasAnnotation, type KubeObject, type ObjectRef, OWN_PAUSE } from "../objects/metadata.ts";
import { timestamp } from "../values/time.ts";
import type { ClusterEvent, Task } from "../snapshot/writes.ts";
import { evidenceOf, meantStatus, type Rule, type Verdict } from "./evaluator.ts";
import type { Hold } from "./repair.ts";

export interface GateReport {
  open: boolean;
  /** The field and its value, such as `maxUnhealthy: 40%`. */
  setting: string;
  total: number;
  notHealthy: number;
  /** The most targets that may be not healthy with the gate still open. */
  limit: number;
  arithmetic: string;
}

export interface GateFault {
  fault: string;
}

export interface StepReport {
  kind: string;
  template: string;
  timeout?: string | undefined;
  state: "ended" | "running" | "waiting";
  ends?: string | undefined;
}

/** Where the repair of a target stands, and why. */
export interface RepairReport {
  state: "starting" | "running" | "held" | "blocked" | "given-up" | "recovering";
  detail: string;
  holds?: HoldReport[];
  ladder?: StepReport[] | undefined;
}

export interface HoldReport extends Omit<Hold, "until"> {
  until?: string | undefined;
}

export interface TargetReport {
  kind: "Machine" | "Node";
  name: string;
  node?: string | undefined;
  verdict: Verdict["state"];
  evidence: string[];
  deadline?: string | undefined;
  repair?: RepairReport | undefined;
}

/** Who acts on a check: we do, or someone else does and we observe, or nobody does. */
export interface Standing {
  state: "managed" | "observed" | "paused" | "disabled" | "invalid";
  why?: string;
}

export const isActive = ({ standing }: { standing: Standing }): boolean =>
  standing.state === "managed" || standing.state === "observed";

export interface CheckPlan {
  ref: ObjectRef;
  standing: Standing;
  gate?: GateReport | undefined;
  targets: TargetReport[];
  warnings: string[];
  /** Whether the check is ours to write to. The tasks of any other show what we would do. */
  handedOver: boolean;
  tasks: Task[];
  /** Events that go with no write. */
  notices: ClusterEvent[];
  wakeUp?: number | undefined;
}

export function reportVerdict(verdict: Verdict): Pick<TargetReport, "verdict" | "evidence" | "deadline"> {
  const deadline = verdict.state === "pending" ? timestamp(verdict.deadline) : undefined;
  return { verdict: verdict.state, evidence: evidenceOf(verdict), deadline };
}

export const blocked = (detail: string): RepairReport => ({ state: "blocked", detail });

export function held(holds: readonly Hold[]): RepairReport {
  return {
    state: "held",
    detail: holds.map(({ name, why }) => `${name}: ${why}`).join("; "),
    holds: holds.map((hold) => ({ ...hold, until: hold.until === undefined ? undefined : timestamp(hold.until) })),
  };
}

/** What is worth saying of either kind of check. */
export function commonWarnings(check: KubeObject, rules: readonly Rule[], overlaps: ReadonlySet<string>): string[] {
  const misspelt = rules.flatMap(({ type, status }) => {
    const meant = meantStatus(status);
    return meant ? `the rule ${type}=${status} never matches; Kubernetes writes "${meant}"` : [];
  });
  return [
    ...misspelt,
    ...(hasAnnotation(check, OWN_PAUSE) ? [`it has the ${OWN_PAUSE} annotation, so no repair starts`] : []),
    ...(overlaps.size > 0
      ? [`it overlaps ${[...overlaps].join(", ")}; each node gets one verdict and one repair`]
      : []),
  ];
}
