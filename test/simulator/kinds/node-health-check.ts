import { MINUTE, type RemediatorName } from "../history.ts";
import { templateOf } from "../world/remediators/templates.ts";
import { type Kind, rulesOf, selectorOf } from "./kind.ts";

export const nodeHealthCheck: Kind = {
  name: "NodeHealthCheck",
  shortName: "nodes",
  server: "workload",
  needsMachines: false,
  randomRepair(random) {
    const steps = random.pick<RemediatorName[]>(
      ["Reboot"],
      ["Replace"],
      ["Reboot", "Replace"],
      ["Reboot", "Reprovision"],
      ["Reboot", "Reprovision", "Replace"],
    );
    return {
      steps,
      stepTimeout: steps.length > 1 ? random.pick(5, 10, 20) * MINUTE : undefined,
      healthyDelay: random.chance(0.25) ? random.pick(2, 15) * MINUTE : undefined,
    };
  },
  objectOf(check) {
    const templates = check.steps.map((step) => ({ ...templateOf(step), namespace: "default" }));
    const timeout = `${check.stepTimeout}s`;
    return {
      apiVersion: "remediation.medik8s.io/v1alpha1",
      kind: check.kind,
      metadata: { name: check.name },
      spec: {
        selector: selectorOf(check),
        unhealthyConditions: rulesOf(check, { duration: `${check.timeout}s` }),
        maxUnhealthy: `${check.maxUnhealthy}%`,
        ...(check.healthyDelay && { healthyDelay: `${check.healthyDelay}s` }),
        ...(check.stepTimeout
          ? {
              escalatingRemediations: templates.map((remediationTemplate, order) => ({
                remediationTemplate,
                order,
                timeout,
              })),
            }
          : { remediationTemplate: templates[0] }),
      },
    };
  },
  canSelect: ({ node }) => node !== undefined,
  otherDeadline: () => undefined,
  round: Math.ceil,
  poolOf: (_, check) => check.name,
};
