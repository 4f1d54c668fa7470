import { expect, it } from "vitest";
import { nodeCheck, REBOOT } from "../support/node-checks.ts";
import { machineCheck, template } from "../support/objects.ts";
import { down, HOUR, world, zone } from "./world.ts";

const ASK = { metadata: { annotations: { "cluster.x-k8s.io/remediate-machine": "" } } };

it("lets one annotated Machine of a blackout past the brakes at a time, and one an hour", () => {
  const cluster = world([machineCheck(), ...zone("a", 6, down(6))]);
  for (let index = 0; index < 6; index++) cluster.edit("Machine", `a-${index}`, ASK);
  expect(cluster.pass(0)).toMatchObject({
    started: ["a-0"],
    held: { "a-1": "ClusterBlackout", "a-5": "ClusterBlackout" },
  });
  cluster.replace(["a-0"]);
  expect(cluster.pass(HOUR - 1).started).toEqual([]);
  expect(cluster.pass(HOUR).started).toEqual(["a-1"]);
  expect(cluster.pass(3 * HOUR).started).toEqual([]);
});

it("repairs further annotated Machines as ordinary faults", () => {
  const cluster = world([machineCheck(), ...zone("a", 20)]);
  for (const name of ["a-0", "a-1", "a-2"]) cluster.edit("Machine", name, ASK);
  expect(cluster.pass(0)).toMatchObject({ started: ["a-0", "a-1"], held: { "a-2": "TooManyInFlight" } });
});

it("honours the annotation though a NodeHealthCheck selects the node too", () => {
  const cluster = world([machineCheck(), nodeCheck({ minHealthy: 0 }), template(REBOOT), ...zone("a", 6, down(6))]);
  cluster.edit("Machine", "a-3", ASK);
  expect(cluster.pass(0)).toMatchObject({ started: ["a-3"], created: [] });
});
