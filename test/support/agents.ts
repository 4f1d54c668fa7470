// Conditions as the agents word them.
import { condition } from "./objects.ts";

export const GPU = "AcceleratedHardwareReady";

export type Fault = [reason: string, message: string];

export const xid = (code: number): Fault => [
  `NvidiaXID${code}Error`,
  `detected XID-${code} on the instance, review kernel logs for additional information.`,
];
export const DCGM_ERROR: Fault = ["DCGMError", "failed to initialize NVML: Driver Not Loaded"];

/** The EKS agent keeps the latest reason, and every message. */
export const eksCondition = (type: string, faults: Fault[], age = 3600) => ({
  ...condition(type, "False", age, faults.at(-1)![0]),
  message: faults.map(([, message]) => message).join("; "),
});
