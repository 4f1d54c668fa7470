import { expect, it } from "vitest";
import { nodeCheck, REBOOT } from "../support/node-checks.ts";
import { condition, machine, machineCheck, node, template } from "../support/objects.ts";
import { control, HOUR, UNPACED, world, zone } from "./world.ts";

const member = (name: string, downFor: number, pool: string, status = {}) => [
  machine(name, { labels: { "cluster.x-k8s.io/control-plane": "", pool }, status }),
  node(name, "Unknown", downFor, { labels: { "node-role.kubernetes.io/control-plane": "", pool } }),
];
const of = (pool: string) => ({ selector: { matchLabels: { pool } } });
const ofMachines = machineCheck(of("m"));
const ofNodes = [nodeCheck({ ...of("n"), minHealthy: 0 }), template(REBOOT)];
const workers = zone("a", 8);

it.each([
  ["NodeHealthCheck", "n"],
  ["MachineHealthCheck", "m"],
])("gives no turn to the oldest fault of a %s while it is stopped", (_, pool) => {
  const cluster = world(
    [ofMachines, ...ofNodes, ...member("old", 900, pool), ...member("new", 600, pool), ...workers],
    UNPACED,
  );
  cluster.order(control("stop", { cluster: cluster.name, node: "old" }));
  expect(cluster.pass(0).started).toEqual(["new"]);
});

it.each([
  ["m", "n"],
  ["n", "m"],
  ["m", "m"],
])("repairs one at a time when the older fault is in pool %s and the newer in %s", (first, second) => {
  const cluster = world(
    [ofMachines, ...ofNodes, ...member("old", 900, first), ...member("new", 600, second), ...workers],
    UNPACED,
  );
  expect(cluster.pass(0)).toMatchObject({
    started: ["old"],
    blocked: { new: expect.stringContaining("old is first") },
  });
  expect(cluster.pass(2 * HOUR).started).toEqual([]);
  cluster.setReady(["old"], "True", 2 * HOUR);
  expect(cluster.pass(2 * HOUR + 5).started).toEqual(["new"]);
});

it("marks every control-plane Machine without brakes, as upstream does", () => {
  const cluster = world([ofMachines, ...member("old", 900, "m"), ...member("new", 600, "m"), ...workers], {});
  expect(cluster.pass(0).started).toEqual(["new", "old"]);
});

it("gives no turn and no slot to a Machine whose owner refuses, and shows the owner's words", () => {
  const refusal = {
    ...condition("OwnerRemediated", "False", 60, "CannotBeRemediated"),
    message: "etcd would lose quorum",
  };
  const status = { conditions: [condition("HealthCheckSucceeded", "False", 60), refusal] };
  const pass = world([ofMachines, ...member("old", 900, "m", status), ...member("new", 600, "m"), ...workers]).pass(0);
  expect(pass).toMatchObject({ started: ["new"], callsPerson: ["OwnerRefused"], notices: ["Warning OwnerRefused"] });
  expect(pass.blocked.old).toContain("etcd would lose quorum");
});
