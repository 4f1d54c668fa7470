import type { CheckKind } from "../checks/kind.ts";
import { machineHealthChecks } from "../checks/machine-health-check/kind.ts";
import { nodeHealthChecks } from "../checks/node-health-check/kind.ts";
import { policies } from "../checks/policy/kind.ts";

/** The only list of the kinds of check. */
export const CHECK_KINDS: readonly CheckKind[] = [machineHealthChecks, nodeHealthChecks, policies];
