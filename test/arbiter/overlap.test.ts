import { expect, it } from "vitest";
import { nodeCheck, REBOOT } from "../support/node-checks.ts";
import { machineCheck, template } from "../support/objects.ts";
import { UNPACED, world, zone } from "./world.ts";

const patient = { unhealthyConditions: [{ type: "Ready", status: "Unknown", duration: "1h" }] };

it.each([
  ["two MachineHealthChecks that disagree", [machineCheck({ name: "patient", timeout: 3600 }), machineCheck()]],
  ["a patient MachineHealthCheck and a NodeHealthCheck", [machineCheck({ timeout: 3600 }), nodeCheck()]],
  ["a MachineHealthCheck and a patient NodeHealthCheck", [machineCheck(), nodeCheck(patient)]],
  ["a MachineHealthCheck and a NodeHealthCheck that agree", [machineCheck(), nodeCheck()]],
])("gives one verdict, one repair and a warning for %s", (_, checks) => {
  const cluster = world([...checks, template(REBOOT), ...zone("a", 5, [600])], UNPACED);
  const { started, settled } = cluster.pass(0);
  expect(started).toEqual(["a-0"]);
  for (const { targets, warnings } of settled.checks) {
    expect(targets.find(({ name }) => name === "a-0")?.verdict).toBe("unhealthy");
    expect(warnings).toContainEqual(expect.stringContaining("overlaps"));
  }
  expect(cluster.pass(5).written).toEqual([]);
  expect(cluster.pass(4000).started).toEqual([]);
});
