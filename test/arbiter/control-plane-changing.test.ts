import { expect, it } from "vitest";
import { nodeCheck, REBOOT } from "../support/node-checks.ts";
import { cluster as clusterObject, machine, machineCheck, node, template } from "../support/objects.ts";
import { HOUR, UNPACED, world, zone } from "./world.ts";

const UPGRADING = { spec: { version: "v1.31.0" }, status: { version: "v1.30.4", initialized: true } };

it.each([
  ["is initialized and reports no version", { spec: { version: "v1.31.0" }, status: { initialized: true } }],
  ["is scaling", { spec: { version: "1.31", replicas: 3 }, status: { version: "1.31", replicas: 2 } }],
  ["is malformed", { ...UPGRADING, spec: { version: 1.31 } }],
])("holds nothing for a control plane that %s", (_, controlPlane) => {
  const cluster = world([machineCheck(), ...zone("a", 5, [600])]);
  cluster.setControlPlane(controlPlane);
  expect(cluster.pass(0).started).toEqual(["a-0"]);
});

it.each([
  [false, ["ControlPlaneChanging"]],
  [true, []],
])("with no version reported and initialized %s, holds by %j", (initialized, holds) => {
  const checks = [machineCheck(), nodeCheck(), template(REBOOT)];
  const cluster = world([...checks, clusterObject({ initialized: "False" }), ...zone("a", 5, [600])]);
  cluster.setControlPlane({ spec: { version: "v1.31.0" }, status: { initialized } });
  expect(Object.values(cluster.pass(0).held)).toEqual(holds);
});

it("holds each worker for its own hour of an upgrade, then warns and lets go", () => {
  const master = [machine("cp", { labels: { "cluster.x-k8s.io/control-plane": "" } }), node("cp", "False", 600)];
  const cluster = world([machineCheck(), ...master, ...zone("a", 9, [600])], UNPACED);
  cluster.setControlPlane(UPGRADING);
  expect(cluster.pass(0)).toMatchObject({ started: ["cp"], held: { "a-0": "ControlPlaneChanging" }, wakeUp: HOUR });
  cluster.setReady(["a-1"], "False", 1000);
  expect(cluster.pass(1800).started).toEqual([]);
  const expired = cluster.pass(HOUR);
  expect(expired).toMatchObject({ started: ["a-0"], held: { "a-1": "ControlPlaneChanging" }, wakeUp: 1800 + HOUR });
  expect(expired.notices).toContain("Warning HoldExpired");
});

it("lets go as soon as the upgrade is done", () => {
  const cluster = world([machineCheck(), ...zone("a", 5, [600])]);
  cluster.setControlPlane(UPGRADING);
  expect(cluster.pass(0).started).toEqual([]);
  cluster.setControlPlane({ ...UPGRADING, status: { version: "v1.31.0" } });
  expect(cluster.pass(60).started).toEqual(["a-0"]);
});
