import { type KubeObject, refOf } from "../../objects/metadata.ts";
import type { ClusterEvent } from "../../snapshot/writes.ts";

/** An Event in upstream's words, before it is tied to a check and an occasion. */
export type EventText = Pick<ClusterEvent, "type" | "reason" | "message">;

export const normal = (reason: string, message: string): EventText => ({ type: "Normal", reason, message });
export const warning = (reason: string, message: string): EventText => ({ type: "Warning", reason, message });
export const skipped = (message: string): EventText => warning("RemediationSkipped", message);
export const postponed = (cause: string): EventText =>
  normal("RemediationSkipped", `Postponing potential remediations because of ${cause}`);

export function eventOn(check: KubeObject, remark: EventText, occasion: unknown): ClusterEvent {
  return { ...remark, server: "workload", about: refOf(check), message: `[remediation] ${remark.message}`, occasion };
}
