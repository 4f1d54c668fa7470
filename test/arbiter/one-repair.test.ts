// A machine has one repair at a time, whatever happens to the check that began it.
import { describe, expect, it } from "vitest";
import { CONTROL_PLANE, ladder, nodeCheck, REBOOT, REPLACE, RESET } from "../support/node-checks.ts";
import { condition, machine, machineCheck, node, template } from "../support/objects.ts";
import { control, UNPACED, world, zone } from "./world.ts";

const pairs = zone("a", 10, [600]);
const templates = [REBOOT, RESET, REPLACE].map((ref) => template(ref));
/** It makes the other templates' kinds be read. */
const unused = nodeCheck({ name: "unused", selector: { matchLabels: { no: "node" } }, ...ladder(REBOOT, REPLACE) });
const says = (type: string, status: string) => ({ status: { conditions: [condition(type, status, 0)] } });
const ref = ({ apiVersion, kind, name }: typeof REBOOT) => ({ apiVersion, kind, name });

describe("a NodeHealthCheck's open request", () => {
  const begun = (check: object, ...more: object[]) => {
    const cluster = world([check, unused, ...templates, ...more, ...pairs]);
    expect(cluster.pass(0).created).toEqual(["Reboot"]);
    return cluster;
  };

  it("ends before one from a changed template is made, and is removed with it", () => {
    const cluster = begun(nodeCheck());
    cluster.edit("NodeHealthCheck", "nodes", { spec: { remediationTemplate: REPLACE } });
    expect(cluster.pass(60)).toMatchObject({ created: [], wakeUp: expect.any(Number) });
    expect(cluster.pass(1801)).toMatchObject({
      created: ["Replace"],
      written: expect.arrayContaining(["patch Reboot a-0"]),
    });
    cluster.setReady(["a-0"], "True", 1900);
    cluster.pass(1900);
    expect(cluster.requests()).toEqual([]);
  });

  it("keeps its place in the ladder when its template is renamed", () => {
    const cluster = begun(nodeCheck(ladder(REBOOT, REPLACE)));
    cluster.edit("NodeHealthCheck", "nodes", { spec: ladder(RESET, REPLACE) });
    expect(cluster.pass(60)).toMatchObject({ created: [], blocked: {} });
    expect(cluster.pass(601).created).toEqual(["Replace"]);
  });

  it("keeps another check waiting after its own is deleted, until it ends", () => {
    const cluster = begun(nodeCheck(), machineCheck());
    cluster.edit("NodeHealthCheck", "nodes");
    const waiting = cluster.pass(60);
    expect(waiting).toMatchObject({
      started: [],
      blocked: { "a-0": expect.stringContaining("NodeHealthCheck nodes") },
    });
    expect(waiting.settled.checks.at(-1)?.standing.state).toBe("deleted");
    cluster.edit("Reboot", "a-0", says("Succeeded", "False"));
    expect(cluster.pass(120).started).toEqual(["a-0"]);
    expect(cluster.requests()).toEqual([]);
    expect(cluster.pass(180).settled.memory.checks.map((known) => known.ref.name)).not.toContain("nodes");
  });

  it("keeps a MachineHealthCheck waiting while its remediator deletes the Node", () => {
    const cluster = begun(nodeCheck(), machineCheck());
    cluster.edit("Reboot", "a-0", says("PermanentNodeDeletionExpected", "True"));
    cluster.edit("Node", "a-0");
    expect(cluster.pass(60)).toMatchObject({ started: [], blocked: { "a-0": expect.stringContaining("left to") } });
    cluster.edit("Reboot", "a-0", says("Succeeded", "True"));
    expect(cluster.pass(120).started).toEqual(["a-0"]);
  });
});

describe("a MachineHealthCheck's open request", () => {
  const using = (each: typeof REBOOT) => ({ remediation: { templateRef: ref(each) } });
  const begun = (...more: object[]) => {
    const idle = machineCheck({ name: "unused", selector: { matchLabels: { no: "machine" } }, ...using(REPLACE) });
    const cluster = world([machineCheck(using(REBOOT)), idle, ...templates, ...more, ...pairs]);
    expect(cluster.pass(0).created).toEqual(["Reboot"]);
    return cluster;
  };

  it.each([
    ["changed", using(REPLACE)],
    ["removed", { remediation: null }],
  ])("is the only repair after the template is %s, until it ends", (_, spec) => {
    const cluster = begun();
    cluster.edit("MachineHealthCheck", "workers", { spec });
    expect(cluster.pass(60)).toMatchObject({ started: [], written: [] });
    cluster.edit("Reboot", "a-0", says("Succeeded", "False"));
    expect(cluster.pass(120).started).toEqual(["a-0"]);
    expect(cluster.requests()).not.toContain("Reboot a-0");
  });

  it("is removed once the Machine is well, though the check is deleted", () => {
    const cluster = begun(
      nodeCheck({
        remediationTemplate: REPLACE,
        unhealthyConditions: [{ type: "Ready", status: "Unknown", duration: "630s" }],
      }),
    );
    cluster.edit("MachineHealthCheck", "workers");
    expect(cluster.pass(60)).toMatchObject({
      created: [],
      blocked: { "a-0": expect.stringContaining("Reboot default/a-0") },
    });
    cluster.setReady(["a-0"], "True", 100);
    cluster.pass(120);
    expect(cluster.requests()).toEqual([]);
  });

  it("is not made for a Machine that is already marked for its owner", () => {
    const idle = machineCheck({ name: "unused", selector: { matchLabels: { no: "machine" } }, ...using(REBOOT) });
    const cluster = world([machineCheck(), idle, ...templates, ...pairs]);
    expect(cluster.pass(0).started).toEqual(["a-0"]);
    cluster.edit("MachineHealthCheck", "workers", { spec: using(REBOOT) });
    expect(cluster.pass(60).created).toEqual([]);
  });
});

describe("a leftover OwnerRemediated", () => {
  const status = { conditions: [condition("HealthCheckSucceeded", "True"), condition("OwnerRemediated", "False")] };
  const objects = [
    machineCheck({ remediation: { triggerIf: { unhealthyLessThanOrEqualTo: 0 } } }),
    machine("left", { status }),
    node("left", "Unknown", 600),
    ...zone("a", 5),
  ];
  const marks = ({ written }: { written: string[] }) => written.includes("patch Machine left");

  it("keeps the verdict from being written while the gate is closed", () => {
    expect(marks(world(objects).pass(0))).toBe(false);
  });

  it("is written over without brakes, as upstream does, but never during a stop", () => {
    const stoppedCluster = world(objects, {});
    stoppedCluster.order(control("stop", {}));
    expect([marks(world(objects, {}).pass(0)), marks(stoppedCluster.pass(0))]).toEqual([true, false]);
  });
});

it("calls a person for a Machine of a MachinePool, and gives its slot to the next", () => {
  const pooled = [
    machine("pooled", { labels: { "cluster.x-k8s.io/pool-name": "spot" } }),
    node("pooled", "Unknown", 900),
  ];
  const pass = world([machineCheck(), ...pooled, ...pairs]).pass(0);
  expect(pass).toMatchObject({ started: ["a-0"], callsPerson: ["OwnerRefused"] });
  expect(pass.blocked.pooled).toContain("MachinePool spot");
});

it.each([
  ["its machine", "a-0"],
  ["another control-plane node", "a-1"],
])("starts no repair of %s while a check's requests cannot be listed", (_, name) => {
  const checks = [nodeCheck(), machineCheck({ selector: { matchLabels: { pick: "me" } } })];
  const cluster = world([...checks, ...templates, ...zone("a", 20, [600])], UNPACED);
  for (const each of ["a-0", "a-1"]) cluster.edit("Node", each, { metadata: CONTROL_PLANE });
  cluster.edit("NodeHealthCheck", "nodes", { spec: { minHealthy: 0, selector: { matchLabels: { pick: "me" } } } });
  cluster.edit("Node", "a-0", { metadata: { labels: { pick: "me" } } });
  const { created, snapshot } = cluster.pass(0);
  expect(created).toEqual(["Reboot"]);
  const listings = new Map(snapshot.medik8s!.listings).set(`${REBOOT.apiVersion} Reboot`, {
    failure: "503",
    served: true,
  });
  cluster.guard({ medik8s: { ...snapshot.medik8s!, listings } });
  cluster.setReady([name], "Unknown", -600);
  cluster.edit("Machine", name, { metadata: { labels: { pick: "me", "cluster.x-k8s.io/control-plane": "" } } });
  expect(cluster.pass(60)).toMatchObject({ started: [], blocked: { [name]: expect.any(String) } });
});

it("lets another check repair a MachinePool's Machine that is marked in vain", () => {
  const status = { conditions: [condition("HealthCheckSucceeded", "False"), condition("OwnerRemediated", "False")] };
  const pooled = [
    machine("pooled", { labels: { "cluster.x-k8s.io/pool-name": "spot" }, status }),
    node("pooled", "Unknown"),
  ];
  expect(world([machineCheck(), nodeCheck(), ...templates, ...pooled, ...zone("a", 5)]).pass(0).created).toEqual([
    "Reboot",
  ]);
});
