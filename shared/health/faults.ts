import type { Symptom } from "./evaluator.ts";

/**
 * What a detector reports, in words that are the same on every node that has it. `Ready` is the kubelet's own word,
 * and has none.
 */
export function faultOf({ cause, condition }: Symptom): string | undefined {
  if (cause === "flapping") return `${condition?.type} flapping`;
  if (cause !== "node-condition" || !condition || condition.type === "Ready") return undefined;
  const { type, status, reason } = condition;
  return `${type}=${status}${reason ? ` (${reason})` : ""}`.slice(0, 200);
}
