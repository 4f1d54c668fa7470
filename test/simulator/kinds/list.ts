import type { Check } from "../history.ts";
import type { Kind } from "./kind.ts";
import { machineHealthCheck } from "./machine-health-check.ts";
import { nodeHealthCheck } from "./node-health-check.ts";

export const KINDS: Record<Check["kind"], Kind> = {
  MachineHealthCheck: machineHealthCheck,
  NodeHealthCheck: nodeHealthCheck,
};
