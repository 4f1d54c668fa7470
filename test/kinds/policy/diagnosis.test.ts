import { describe, expect, it } from "vitest";
import { noMemory } from "../../../shared/decide/planner/memory.ts";
import type { Control, RepairOrder } from "../../../shared/model/snapshot/controls.ts";
import { control, time } from "../../arbiter/world.ts";
import { idOf, plainCluster, policyOf, REBOOTED, TERMINATED, type PlainCluster } from "./plain-cluster.ts";

const GPU = { condition: "GpuReady", status: false, for: "1m" };
const policyWith = (more: object = {}, ...rules: object[]) =>
  policyOf({
    rules: [
      ...rules,
      { ...GPU, reason: "Warm", steps: ["notify"] },
      { ...GPU, reason: "Odd", steps: ["cordon"] },
      { ...GPU, reason: "Stuck", steps: ["reboot"] },
      { ...GPU, reason: "Gone", steps: ["replace"] },
      { ...GPU, steps: ["reboot", "replace"] },
      { condition: "Ready", status: [false, "Unknown"], for: "5m", steps: ["reboot", "replace"] },
    ],
    ...more,
  });
const gpuCluster = (more: object = {}, ...rules: object[]) => plainCluster({ policies: [policyWith(more, ...rules)] });

function rebootOnce(cluster: PlainCluster, reason = "Xid") {
  cluster.report("n-0", "GpuReady", "False", -100, reason);
  cluster.pass(0, 2);
  cluster.boot("n-0");
  cluster.report("n-0", "GpuReady", "True", 60);
  cluster.pass(60, 200);
  expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], []]);
}

it("only tells of a condition whose rule notifies, once it has lasted", () => {
  const cluster = gpuCluster();
  cluster.report("n-0", "GpuReady", "False", 0, "Warm");
  expect(cluster.pass(10)).toMatchObject({ alerts: [], wakeUp: 61 });
  expect(cluster.pass(61)).toMatchObject({ alerts: [{ name: "ConditionReported" }], callsPerson: false });
  expect([cluster.cordoned(), cluster.calls, cluster.questions]).toEqual([[], [], 0]);
});

it("counts a cordon against the slots", () => {
  const cluster = gpuCluster();
  cluster.report("n-0", "GpuReady", "False", -200, "Odd");
  cluster.report("n-1", "GpuReady", "False", -100, "Gone");
  const last = cluster.pass(0, 2);
  expect([cluster.cordoned(), last.callsPerson, last.repair("n-1")?.holds?.[0]?.name]).toEqual([
    ["n-0"],
    true,
    "TooManyInFlight",
  ]);
});

it.each([
  ["takes over a repair that has sent nothing", false, TERMINATED],
  ["leaves the reboot to go on if the instance may not be terminated", true, REBOOTED],
])("a graver fault %s", (_, isReserved, call) => {
  const cluster = gpuCluster({}, { condition: "DiskReady", status: false, for: "1m", steps: ["replace"] });
  cluster.instance(0).isReserved = isReserved;
  cluster.report("n-0", "GpuReady", "False", -100, "Xid");
  cluster.pass(0);
  cluster.report("n-0", "DiskReady", "False", -100, "Gone");
  cluster.pass(2, 4);
  expect(cluster.calls).toEqual([call]);
});

describe("an instance that fails again after a reboot", () => {
  it.each([
    ["is replaced within a day", {}, "Xid", 23 * 3600, TERMINATED],
    ["is rebooted after a day", {}, "Xid", 25 * 3600, REBOOTED],
    ["is rebooted if the policy says so", { skipRebootWithin: false }, "Xid", 3600, REBOOTED],
    ["is rebooted if its rule has no other step", {}, "Stuck", 3600, REBOOTED],
  ])("%s", (_, more, reason, at, call) => {
    const cluster = gpuCluster(more);
    rebootOnce(cluster, reason);
    cluster.report("n-0", "GpuReady", "False", at, reason);
    cluster.pass(at + 61, at + 63);
    expect(cluster.calls).toEqual([REBOOTED, call]);
  });

  it("is rebooted if it may not be terminated", () => {
    const cluster = gpuCluster();
    rebootOnce(cluster);
    cluster.instance(0).isReserved = true;
    cluster.report("n-0", "GpuReady", "False", 1000, "Xid");
    cluster.pass(1061, 1063);
    expect(cluster.calls).toEqual([REBOOTED, REBOOTED]);
  });

  it("is known by its instance, and not by its Node's name", () => {
    const cluster = gpuCluster();
    rebootOnce(cluster);
    cluster.nodes.delete("n-1");
    cluster.edit("n-0", { spec: { providerID: `aws:///zone/${idOf(1)}` } });
    cluster.report("n-0", "GpuReady", "False", 1000, "Xid");
    cluster.pass(1061, 1063);
    expect(cluster.calls).toEqual([REBOOTED, `reboot ${idOf(1)}`]);
  });

  it("is forgotten after a day", () => {
    const cluster = gpuCluster();
    rebootOnce(cluster);
    cluster.pass(25 * 3600);
    expect(JSON.stringify(cluster.memory)).not.toContain(idOf(0));
  });
});

describe("flapping", () => {
  /** Down for a minute in every two, and seen each time. */
  function flap(cluster: PlainCluster, changes: number, name = "n-0") {
    return Array.from({ length: changes }, (_, index) => {
      cluster.setReady(name, index % 2 === 0 ? "False" : "True", index * 60);
      return cluster.pass(index * 60);
    });
  }

  it("makes one alert, from the sixth change until an hour after the last", () => {
    const cluster = plainCluster();
    expect(flap(cluster, 8).map(({ alerts }) => alerts.length)).toEqual([0, 0, 0, 0, 0, 1, 1, 1]);
    expect(cluster.pass(4000)).toMatchObject({ alerts: [{ name: "Flapping", needsPerson: true }], wakeUp: 4020 });
    expect([cluster.pass(4020).alerts, cluster.memory.brakes.transitions, cluster.calls]).toEqual([[], undefined, []]);
  });

  it("counts two changes when Ready went and came back between two looks", () => {
    const cluster = plainCluster();
    const alerts = [0, 60, 120, 180].map((at) => (cluster.setReady("n-0", "True", at), cluster.pass(at).alerts.length));
    expect(alerts).toEqual([0, 0, 0, 1]);
  });

  it("does not count an agent that restarts, or that refreshes its time", () => {
    const cluster = gpuCluster();
    for (let at = 0; at < 300; at += 30) {
      cluster.report("n-0", "GpuReady", "True", at);
      cluster.report("n-1", "GpuReady", "False", at, "Warm");
      expect(cluster.pass(at).alerts).toEqual([]);
    }
  });

  it("is not replaced for the changes from before a reboot that showed no new boot", () => {
    const cluster = gpuCluster({}, { condition: "Ready", transitions: 4, steps: ["reboot", "replace"] });
    flap(cluster, 4);
    cluster.pass(182, 790, 792, 900, 902);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], []]);
  });

  it("is repaired by a rule though the node is well just then, and counted afresh after the reboot", () => {
    const cluster = gpuCluster({}, { condition: "Ready", transitions: 4, steps: ["reboot", "replace"] });
    flap(cluster, 4);
    cluster.pass(182);
    cluster.boot("n-0");
    cluster.setReady("n-0", "True", 240);
    cluster.pass(240, 361, 1000);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], []]);
  });
});

describe("an ordered repair", () => {
  const order = (steps: RepairOrder["steps"], at = 0): Control => ({
    ...control("repair", { cluster: "shop", node: "n-0" }, at, at + 3600),
    by: "operator",
    repair: { instance: idOf(0), bootId: "first", steps },
  });

  it("reboots a healthy node once, even if the memory is lost", () => {
    const cluster = plainCluster();
    cluster.controls = [order(["reboot", "replace"])];
    cluster.pass(0, 2);
    cluster.boot("n-0");
    cluster.pass(60, 200);
    cluster.memory = noMemory();
    cluster.pass(300, 302, 1000, 1002);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], []]);
  });

  it("is not repeated, or followed by a replacement, when a well node shows no new boot", () => {
    const cluster = plainCluster();
    cluster.controls = [order(["reboot", "replace"])];
    cluster.pass(0, 2, 603, 605, 700, 702);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], []]);
  });

  it("does not make the node a repeat offender", () => {
    const cluster = gpuCluster();
    cluster.controls = [order(["reboot"])];
    cluster.pass(0, 2);
    cluster.boot("n-0");
    cluster.pass(60, 200);
    cluster.report("n-0", "GpuReady", "False", 1000, "Xid");
    cluster.pass(1061, 1063);
    expect(cluster.calls).toEqual([REBOOTED, REBOOTED]);
  });

  it("goes straight to its second step on a failed host, if a rule asks for that", () => {
    const cluster = gpuCluster();
    cluster.instance(0).hostStatus = "impaired";
    cluster.setReady("n-0", "Unknown", -600);
    cluster.controls = [order(["reboot", "replace"])];
    expect([cluster.pass(0, 2).left, cluster.calls]).toEqual([[], [TERMINATED]]);
  });

  it("passes an outage", () => {
    const cluster = plainCluster();
    for (const index of [0, 3, 6, 9]) cluster.setReady(`n-${index}`, "Unknown", -600);
    cluster.controls = [order(["replace"])];
    cluster.pass(0, 2);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[TERMINATED], ["n-0"]]);
  });

  it("never passes a stop, and expires behind it", () => {
    const cluster = plainCluster();
    cluster.controls = [order(["replace"])];
    cluster.pass(0);
    cluster.controls.push(control("stop", {}, 1, 4000));
    cluster.pass(2, 4001, 4003);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[], []]);
  });

  it("leaves the rule's own steps when it is cancelled", () => {
    const cluster = gpuCluster();
    cluster.report("n-0", "GpuReady", "False", -100, "Xid");
    cluster.controls = [order(["replace"])];
    cluster.pass(0);
    cluster.controls = [];
    cluster.pass(2, 4);
    expect(cluster.calls).toEqual([REBOOTED]);
  });

  it("never passes a guard, and is for its instance alone", () => {
    const guarded = plainCluster();
    const other = plainCluster();
    guarded.instance(0).protection = { is: "found", value: true };
    other.nodes.delete("n-1");
    other.edit("n-0", { spec: { providerID: `aws:///zone/${idOf(1)}` } });
    for (const cluster of [guarded, other]) {
      cluster.controls = [order(["replace"])];
      cluster.pass(0, 2);
      expect([cluster.calls, cluster.cordoned()]).toEqual([[], cluster === guarded ? ["n-0"] : []]);
    }
  });

  it("takes over a node that a rule has cordoned, and lifts that cordon once it is well", () => {
    const cluster = gpuCluster();
    cluster.report("n-0", "GpuReady", "False", -100, "Odd");
    cluster.pass(0, 2);
    cluster.controls = [order(["reboot"], 100)];
    cluster.pass(100, 102);
    cluster.boot("n-0");
    cluster.report("n-0", "GpuReady", "True", 160);
    cluster.pass(160, 300);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], []]);
  });
});

describe("a broken detector", () => {
  const flag = (cluster: PlainCluster, at: number, ...nodes: number[]) => {
    for (const index of nodes) cluster.report(`n-${index}`, "GpuReady", "False", at, "Gone");
  };
  const FAULT = "GpuReady=False (Gone)";

  it("calls a person once at the third node, and holds for as long as it is reported", () => {
    const cluster = gpuCluster();
    flag(cluster, 0, 0, 1);
    expect(cluster.pass(0).alerts).toEqual([]);
    flag(cluster, 20, 2);
    expect(cluster.pass(20).alerts).toMatchObject([{ name: "BrokenDetector", needsPerson: true }]);
    for (const index of [1, 2]) cluster.report(`n-${index}`, "GpuReady", "True", 100);
    expect(cluster.pass(100, 9000, 9002).repair("n-0")?.holds).toMatchObject([{ name: "BrokenDetector" }]);
    cluster.report("n-0", "GpuReady", "True", 9100);
    expect([cluster.pass(9100).alerts, cluster.calls, cluster.memory.brakes.sightings]).toEqual([[], [], undefined]);
  });

  function afterBurst(size: number, ...recovered: number[]) {
    const cluster = plainCluster({ size, policies: [policyWith()] });
    flag(cluster, 0, 0, 1, 2);
    cluster.pass(0, 100);
    for (const index of recovered) cluster.report(`n-${index}`, "GpuReady", "True", 200);
    cluster.pass(200, 9000, 9060);
    flag(cluster, 9100, 5);
    return cluster;
  }

  it("repairs a later fault once few nodes report it, and still holds those", () => {
    const cluster = afterBurst(40, 1, 2);
    const last = cluster.pass(9100, 9200, 9202);
    expect(cluster.calls).toEqual([`terminate ${idOf(5)}`]);
    expect(last.repair("n-0")?.holds).toMatchObject([{ name: "BrokenDetector" }]);
  });

  it.each([
    ["the first nodes still report it", 60, []],
    ["a tenth of the cluster reports it", 18, [2]],
  ])("holds a later fault too while %s", (_, size, recovered) => {
    const cluster = afterBurst(size, ...recovered);
    expect(cluster.pass(9100, 9200, 9202).repair("n-5")?.holds).toMatchObject([{ name: "BrokenDetector" }]);
    expect(cluster.calls).toEqual([]);
  });

  it("goes on holding an agent that spreads slowly, though its first nodes recover", () => {
    const cluster = afterBurst(100);
    cluster.pass(9100);
    for (const index of [6, 7, 8, 9, 10]) {
      const at = index * 4000;
      flag(cluster, at, index);
      cluster.pass(at);
      if (index >= 8) cluster.report(`n-${index - 8}`, "GpuReady", "True", at + 100);
      cluster.pass(at + 100, at + 200, at + 202);
    }
    expect(cluster.calls).toEqual([]);
  });

  it("holds the later faults too once they come together", () => {
    const cluster = afterBurst(40, 1, 2);
    flag(cluster, 9100, 6, 7);
    cluster.pass(9100, 9200, 9202);
    expect(cluster.calls).toEqual([]);
  });

  it("counts the nodes that were replaced meanwhile", () => {
    const cluster = gpuCluster();
    for (const index of [0, 1, 2, 3]) {
      const at = index * 600;
      flag(cluster, at, index);
      cluster.pass(at + 61, at + 63);
      if (!cluster.calls.includes(`terminate ${idOf(index)}`)) continue;
      cluster.finishTermination(index);
      cluster.add(20 + index, at + 200);
      cluster.pass(at + 200);
    }
    expect(cluster.calls).toEqual([TERMINATED, `terminate ${idOf(1)}`]);
  });

  it("is not met by the same fault on three nodes on different days", () => {
    const cluster = plainCluster({ size: 18, policies: [policyWith()] });
    for (const index of [0, 1, 2]) flag(cluster, -30_000 * index - 100, index);
    expect([cluster.pass(0, 2).alerts, cluster.calls]).toEqual([[], [`terminate ${idOf(2)}`]]);
  });

  it("does not keep a node that is really down from its own rule's reboot", () => {
    const cluster = gpuCluster();
    flag(cluster, -1000, 0, 1, 2, 3);
    cluster.setReady("n-0", "Unknown", -400);
    cluster.pass(0, 60, 62);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], ["n-0"]]);
  });

  it("does not hide a node that is still down after its own rule's last step", () => {
    const cluster = gpuCluster({}, { condition: "Ready", status: "Unknown", for: "5m", steps: ["reboot"] });
    flag(cluster, -1000, 0, 1, 2, 3);
    cluster.setReady("n-0", "False", -400);
    cluster.pass(0, 60, 62);
    cluster.setReady("n-0", "Unknown", 100);
    expect(cluster.pass(100, 700).repair("n-0")).toMatchObject({ state: "given-up" });
    expect(cluster.calls).toEqual([REBOOTED]);
  });

  it("is known by its spread over the fleet, and leaves the call to one cluster", () => {
    const cluster = gpuCluster();
    flag(cluster, -100, 0);
    const others = ["a", "b"].map((name) => ({ cluster: name, faults: { [FAULT]: [time(-200), time(-300)] } }));
    cluster.fleet = { fleetFaults: { items: others }, pagingClusters: new Map([[FAULT, "a"]]) };
    const last = cluster.pass(0, 2);
    expect([last.repair("n-0")?.detail, last.callsPerson, cluster.cordoned()]).toEqual([
      expect.stringContaining("5 Ready nodes of the fleet"),
      false,
      [],
    ]);
  });

  it("cannot be ruled out while the fleet's faults are unreadable, which holds no NotReady node", () => {
    const cluster = gpuCluster();
    flag(cluster, -1000, 1);
    cluster.setReady("n-0", "Unknown", -400);
    cluster.fleet = { fleetFaults: { failure: "throttled" } };
    expect([cluster.pass(0, 2).repair("n-1")?.detail, cluster.calls]).toEqual([
      expect.stringContaining("throttled"),
      [REBOOTED],
    ]);
  });

  it("calls nobody else about a node that could not be replaced anyway", () => {
    const cluster = gpuCluster();
    flag(cluster, -100, 0, 1, 2);
    cluster.instance(0).isReserved = true;
    expect(cluster.pass(0).repair("n-0")?.holds).toMatchObject([{ name: "BrokenDetector" }]);
  });

  it("still holds a node whose reason is overwritten, and calls nobody again", () => {
    const cluster = gpuCluster();
    flag(cluster, -100, 0, 1, 2);
    cluster.pass(0);
    cluster.report("n-0", "GpuReady", "False", -100, "Other");
    const last = cluster.pass(60, 62, 4000);
    expect([cluster.cordoned(), last.alerts.map(({ name }) => name)]).toEqual([[], ["BrokenDetector"]]);
  });

  it("does not take old faults for new ones when a policy first watches their condition", () => {
    const cluster = plainCluster({ size: 18 });
    for (const index of [0, 1, 2]) flag(cluster, -30_000 * index - 100, index);
    cluster.pass(0);
    cluster.policies = [policyWith()];
    expect(cluster.pass(60).alerts).toEqual([]);
  });

  it("is passed by a release", () => {
    const cluster = gpuCluster();
    flag(cluster, -100, 0, 1, 2);
    cluster.controls = [control("release", { cluster: "shop", node: "n-0" }, 0, 3600)];
    cluster.pass(0, 2);
    expect(cluster.calls).toEqual([TERMINATED]);
  });
});
