import type { RepairReport } from "../../health/report.ts";
import type { KubeObject } from "../../objects/metadata.ts";
import type { StatusEntry } from "../../objects/node-health-check.ts";
import { patch, type Task, type Write } from "../../snapshot/writes.ts";
import type { Remark } from "./events.ts";

/** What one pass does about one node. */
export interface NodePlan {
  tasks: Task[];
  /** Its entry in `status.unhealthyNodes`, if it is to have one. */
  entry?: StatusEntry | undefined;
  repair?: RepairReport | undefined;
  remark?: Remark | undefined;
  wakeUp?: number | undefined;
}

/** A `null` removes the annotation. */
export function annotate(object: KubeObject, key: string, value: string | null, summary: string): Write {
  return patch("workload", object, { metadata: { annotations: { [key]: value } } }, summary);
}
