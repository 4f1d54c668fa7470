import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { brakeSettings } from "../../../shared/decide/brakes/list.ts";
import { noMemory } from "../../../shared/decide/planner/memory.ts";
import { plan } from "../../../shared/decide/planner/plan.ts";
import { plan as planObjects } from "../../../shared/exports/planner.ts";
import { matchesPattern } from "../../../shared/kinds/policy/diagnosis/matching.ts";
import { BUILT_IN_POLICIES, findPolicy } from "../../../shared/model/objects/named-policies.ts";
import { explain } from "../../../shared/reports/explain.ts";
import { outlineSnapshot } from "../../../shared/reports/outline.ts";
import { control, time } from "../../arbiter/world.ts";
import { condition, NOW } from "../../support/objects.ts";
import {
  plainCluster,
  policyOf,
  REBOOTED,
  REPLACE_ONLY,
  TERMINATED,
  withFault,
  type PlainCluster,
} from "./plain-cluster.ts";

it("asks the cloud nothing while every node is well", () => {
  const cluster = plainCluster();
  expect([cluster.pass(0).wakeUp, cluster.questions]).toEqual([undefined, 0]);
});

describe("a reboot", () => {
  it("follows the cordon and the drain, and has worked after a new boot and two healthy minutes", () => {
    const cluster = withFault();
    cluster.addPod("web", "n-0");
    expect([cluster.pass(0).wakeUp, cluster.cordoned(), cluster.calls]).toEqual([2, ["n-0"], []]);
    expect(cluster.pass(2).repair("n-0")).toMatchObject({ state: "running", step: "reboot" });
    cluster.boot("n-0");
    cluster.setReady("n-0", "True", 60);
    expect([cluster.pass(60, 180).wakeUp, cluster.cordoned()]).toEqual([181, ["n-0"]]);
    cluster.pass(181);
    expect([cluster.calls, cluster.cordoned(), cluster.nodes.get("n-0")?.metadata.annotations]).toEqual([
      ["evict web", REBOOTED],
      [],
      {},
    ]);
  });

  it("has not worked just because the node is Ready, but a well node is never replaced", () => {
    const cluster = withFault();
    cluster.pass(0, 2);
    cluster.setReady("n-0", "True", 10);
    expect(cluster.pass(500).repair("n-0")?.detail).toContain("new boot ID");
    cluster.pass(603);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], []]);
  });

  it("that showed no new boot is still followed by two healthy minutes, if the node recovers in the next step", () => {
    const cluster = withFault();
    cluster.pass(0, 2, 603);
    cluster.setReady("n-0", "True", 604);
    cluster.pass(605);
    expect(cluster.cordoned()).toEqual(["n-0"]);
    cluster.pass(725);
    expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], []]);
  });

  it("is not repeated when its call times out", () => {
    const cluster = withFault();
    cluster.callFailure = { why: "no answer", isRefusal: false };
    cluster.pass(0, 2, 10, 300);
    expect(cluster.calls).toEqual([REBOOTED]);
  });

  it("keeps the slot that it takes again, if its record gets no answer", () => {
    const cluster = withFault();
    cluster.pass(0);
    cluster.setReady("n-1", "Unknown", 3000);
    cluster.unanswered = "n-0";
    expect(cluster.pass(4000).repair("n-1")?.holds).toMatchObject([{ name: "TooManyInFlight" }]);
    expect([cluster.cordoned(), cluster.calls]).toEqual([["n-0"], []]);
  });

  it("is sent later when its call was surely refused", () => {
    const cluster = withFault();
    cluster.callFailure = { why: "RequestLimitExceeded", isRefusal: true };
    expect(cluster.pass(0, 2).repair("n-0")).toMatchObject({ state: "blocked", detail: "RequestLimitExceeded" });
    cluster.callFailure = undefined;
    cluster.pass(10, 20);
    expect(cluster.calls).toEqual([REBOOTED]);
  });

  it("is not taken to have happened when its call was refused and somebody else boots the node", () => {
    const cluster = withFault();
    cluster.callFailure = { why: "RequestLimitExceeded", isRefusal: true };
    cluster.pass(0, 2);
    cluster.boot("n-0");
    cluster.callFailure = undefined;
    cluster.pass(20);
    expect(cluster.calls).toEqual([REBOOTED]);
    expect(cluster.nodes.get("n-0")?.metadata.annotations?.["fleet-medic/repair"]).not.toContain("bootedAt");
  });

  it.each([{ hostStatus: "impaired" }, { state: "stopped" }])("is skipped for an instance with %j", (change) => {
    const cluster = withFault();
    Object.assign(cluster.instance(0), change);
    cluster.pass(0, 2);
    expect(cluster.calls).toEqual([TERMINATED]);
  });

  it("leaves the node cordoned and calls a person if it was the last step, until the node is well", () => {
    const cluster = withFault({
      policies: [policyOf({ rules: [{ condition: "Ready", status: "Unknown", for: "5m", steps: ["reboot"] }] })],
    });
    expect(cluster.pass(0, 2, 603)).toMatchObject({ callsPerson: true });
    expect([cluster.calls, cluster.cordoned()]).toEqual([[REBOOTED], ["n-0"]]);
    cluster.setReady("n-0", "True", 700);
    cluster.pass(821);
    expect(cluster.cordoned()).toEqual([]);
  });
});

describe("a cordon", () => {
  it("stays if it was another's", () => {
    const cluster = withFault();
    cluster.edit("n-0", { spec: { unschedulable: true } });
    cluster.pass(0);
    cluster.setReady("n-0", "True", 1);
    expect([cluster.pass(2).repair("n-0"), cluster.cordoned()]).toEqual([undefined, ["n-0"]]);
  });

  it.each([
    ["the node recovers", (cluster: PlainCluster) => cluster.setReady("n-0", "True", 5)],
    [
      "no policy selects the node any more",
      (cluster: PlainCluster) => (cluster.policies = [policyOf({ selector: { matchLabels: { no: "node" } } })]),
    ],
    ["the cluster has no policy any more", (cluster: PlainCluster) => (cluster.policies = [])],
  ])("is lifted in mid-drain if %s", (_, change) => {
    const cluster = withFault({}, "False");
    cluster.addPod("web", "n-0");
    cluster.pass(0, 2);
    change(cluster);
    cluster.pass(7, 700);
    expect([cluster.calls, cluster.cordoned()]).toEqual([["evict web"], []]);
  });
});

describe("a drain", () => {
  it("leaves DaemonSet, mirror and finished pods, and waits for the others to go from a node that can be reached", () => {
    const cluster = withFault({}, "False");
    cluster.addPod("agent", "n-0", {
      metadata: { ownerReferences: [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "a", controller: true }] },
    });
    cluster.addPod("static", "n-0", { metadata: { annotations: { "kubernetes.io/config.mirror": "x" } } });
    cluster.addPod("job", "n-0", { phase: "Succeeded" });
    cluster.addPod("web", "n-0");
    expect(cluster.pass(0, 2, 7).repair("n-0")?.detail).toMatch(/waiting for shop\/web$/);
    cluster.pods.pop();
    cluster.pass(12);
    expect(cluster.calls).toEqual(["evict web", REBOOTED]);
  });

  it.each([
    ["proceed", [REBOOTED], false],
    ["hold", [], true],
  ])("names the budget in its way, and at its deadline does as %s says", (whenDrainTimesOut, calls, callsPerson) => {
    const cluster = withFault({ policies: [policyOf({ whenDrainTimesOut })] });
    cluster.addPod("db", "n-0", { budget: "quorum" });
    expect(cluster.pass(0, 2, 602).repair("n-0")?.detail).toContain("shop/db (The disruption budget quorum");
    expect(cluster.calls).toEqual([]);
    expect([cluster.pass(603).callsPerson, cluster.calls]).toEqual([callsPerson, calls]);
  });

  it("names the budget to a reader that evicts nothing, as explain is", () => {
    const cluster = withFault();
    cluster.addPod("db", "n-0", { budget: "quorum" });
    cluster.pass(0, 2);
    const seen = plan(cluster.read(), cluster.memory, { mode: "enforce", sweep: 60_000, brakes: {} }, NOW + 3000);
    expect(explain(cluster.read(), seen, "n-0").checks[0]?.repair?.detail).toContain(
      "shop/db (The disruption budget quorum",
    );
    const noted = cluster.nodes.get("n-0");
    cluster.pass(4);
    expect(cluster.nodes.get("n-0")).toBe(noted);
  });

  it("is held by a stop, and gets its whole time afterwards", () => {
    const cluster = withFault();
    cluster.addPod("db", "n-0", { budget: "quorum" });
    cluster.pass(0, 2);
    cluster.controls = [control("stop", {}, 3, 2000)];
    expect(cluster.pass(7, 700).repair("n-0")?.holds).toMatchObject([{ name: "Stopped" }]);
    cluster.pass(2000, 2600);
    expect(cluster.calls).toEqual([]);
    cluster.pass(2601);
    expect(cluster.calls).toEqual([REBOOTED]);
  });

  it("does not end in a reboot if an outage has begun meanwhile", () => {
    const cluster = withFault();
    cluster.pass(0);
    for (const name of ["n-3", "n-6"]) cluster.setReady(name, "Unknown", 1);
    expect([cluster.pass(2).repair("n-0")?.holds?.[0]?.name, cluster.calls]).toEqual(["ZoneOutage", []]);
  });
});

describe("a replacement", () => {
  it("follows a reboot that did not help, and keeps its slot until a new Node of the group is Ready", () => {
    const cluster = withFault();
    cluster.setReady("n-1", "Unknown", -500);
    cluster.pass(0, 2, 603, 605);
    expect(cluster.calls).toEqual([REBOOTED, TERMINATED]);
    cluster.finishTermination(0);
    cluster.add(20, 700, "False");
    cluster.add(21, 700);
    cluster.group.members.pop();
    expect(cluster.pass(720).repair("n-1")?.holds).toMatchObject([{ name: "TooManyInFlight" }]);
    cluster.setReady("n-20", "True", 730);
    expect([cluster.pass(735).repair("n-0"), cluster.cordoned()]).toEqual([undefined, ["n-1"]]);
    expect(cluster.memory.checks[0]?.replacements).toEqual([]);
  });

  it("is still the second step when the old Node is gone", () => {
    const cluster = withFault();
    cluster.pass(0, 2, 603, 605);
    cluster.finishTermination(0);
    expect(cluster.pass(620).repair("n-0")?.ladder).toMatchObject([
      { kind: "reboot", state: "ended" },
      { kind: "replace", state: "running" },
    ]);
  });

  it("needs a new Node for each old one", () => {
    const cluster = withFault({ size: 21, policies: [REPLACE_ONLY] });
    cluster.setReady("n-1", "Unknown", -500);
    cluster.pass(0, 2);
    for (const index of [0, 1]) cluster.finishTermination(index);
    cluster.add(30, 100);
    cluster.pass(120, 135, 150);
    expect(cluster.memory.checks[0]?.replacements).toHaveLength(1);
  });

  it("is not mistaken for the old machine when it takes its name", () => {
    const cluster = withFault({ policies: [REPLACE_ONLY] });
    cluster.pass(0, 2);
    cluster.finishTermination(0);
    cluster.add(20, 100);
    cluster.nodes.set("n-0", {
      ...cluster.nodes.get("n-20")!,
      metadata: { ...cluster.nodes.get("n-20")!.metadata, name: "n-0" },
    });
    cluster.nodes.delete("n-20");
    expect([cluster.pass(120).repair("n-0"), cluster.calls]).toEqual([undefined, [TERMINATED]]);
  });

  it("reports a failed launch in the group's words, and calls a person in the end", () => {
    const cluster = withFault({ policies: [REPLACE_ONLY] });
    cluster.pass(0, 2);
    cluster.finishTermination(0);
    cluster.group.launchFailure = { at: time(30), message: "We currently do not have sufficient capacity" };
    expect(cluster.pass(60).repair("n-0")).toMatchObject({
      state: "running",
      detail: expect.stringContaining("sufficient capacity"),
    });
    expect(cluster.pass(1803).callsPerson).toBe(true);
  });

  it("counts for RepairLoop if it never joins", () => {
    const cluster = plainCluster({ size: 30, policies: [REPLACE_ONLY] });
    for (const index of [0, 1, 2]) {
      const from = index * 2000;
      cluster.setReady(`n-${index}`, "Unknown", from - 600);
      cluster.pass(from, from + 2);
      cluster.finishTermination(index);
      cluster.pass(from + 1900);
    }
    cluster.setReady("n-3", "Unknown", 5400);
    expect(cluster.pass(6000).repair("n-3")?.holds).toMatchObject([{ name: "RepairLoop" }]);
  });

  it("is asked of Karpenter by deleting the NodeClaim", () => {
    const cluster = withFault({ policies: [REPLACE_ONLY] });
    const ownerReferences = [{ apiVersion: "karpenter.sh/v1", kind: "NodeClaim", name: "gpu-x", uid: "claim" }];
    const labels = { "karpenter.sh/nodepool": "gpu" };
    cluster.edit("n-0", { metadata: { labels, ownerReferences } });
    cluster.instance(0).tags = { "eks:eks-cluster-name": "shop", "karpenter.sh/nodeclaim": "gpu-x", ...labels };
    cluster.pass(0, 2);
    expect([cluster.calls, cluster.pass(30).repair("n-0")?.state]).toEqual([["delete gpu-x"], "running"]);
    cluster.finishTermination(0);
    expect(cluster.pass(75).repair("n-0")).toBeUndefined();
  });
});

describe("the rules", () => {
  const rules = [
    { condition: "GpuReady", status: false, reason: ["DCGMError"], steps: [] },
    { condition: "GpuReady", status: false, message: "XID-79", for: "1m", steps: ["replace"] },
    { condition: "GpuReady", status: false, reason: "Nvidia*Error", for: "1m", steps: ["reboot"] },
    { condition: "DiskBad", status: true, for: "1m", steps: ["cordon"] },
  ];
  const gpu = (reason: string, message = "") => ({ ...condition("GpuReady", "False", 100, reason), message });
  const withConditions = (cluster: PlainCluster, ...conditions: object[]) =>
    cluster.edit("n-0", { status: { conditions: [condition("Ready", "True"), ...conditions] } });

  it.each([
    [[gpu("DCGMError", "XID-79")], undefined],
    [[gpu("NvidiaXID79Error", "detected XID-79")], "replace"],
    [[gpu("NvidiaXID48Error")], "reboot"],
    [[gpu("Other")], undefined],
    [[condition("DiskBad", "True")], "cordon"],
    [[condition("DiskBad", "True"), gpu("NvidiaXID48Error")], "reboot"],
  ])("give %j the step %s", (conditions, step) => {
    const cluster = plainCluster({ policies: [policyOf({ rules })] });
    withConditions(cluster, ...conditions);
    expect(cluster.pass(0).repair("n-0")?.step).toBe(step);
  });

  it("keep the diagnosis when the reason changes in mid-repair", () => {
    const cluster = plainCluster({ policies: [policyOf({ rules })] });
    withConditions(cluster, gpu("NvidiaXID79Error", "XID-79"));
    cluster.pass(0);
    withConditions(cluster, gpu("NvidiaXID48Error"));
    cluster.pass(2);
    expect(cluster.calls).toEqual([TERMINATED]);
  });

  it("do not take a fault for cured when its reason becomes one that they ignore", () => {
    const cluster = plainCluster({ policies: [policyOf({ rules })] });
    withConditions(cluster, gpu("NvidiaXID79Error", "XID-79"));
    cluster.pass(0);
    withConditions(cluster, gpu("DCGMError"));
    cluster.pass(2);
    expect(cluster.calls).toEqual([TERMINATED]);
  });

  it("replace no node for a fault whose own steps only cordon it", () => {
    const cluster = withFault({ policies: [policyOf({ rules: [...rules, ...BUILT_IN_POLICIES.standard!.rules] })] });
    cluster.pass(0, 2);
    cluster.boot("n-0");
    withConditions(cluster, condition("DiskBad", "True"));
    expect([cluster.pass(60, 603, 605).callsPerson, cluster.calls]).toEqual([true, [REBOOTED]]);
  });

  it.each([2, 603])("take no step that is removed from the policy after the pass at %i s", (last) => {
    const cluster = withFault();
    cluster.pass(0, 2, last);
    cluster.policies = [
      policyOf({ rules: [{ condition: "Ready", status: "Unknown", for: "5m", steps: ["reboot"] }] }, "standard"),
    ];
    expect([cluster.pass(604, 606).callsPerson, cluster.calls]).toEqual([true, [REBOOTED]]);
  });

  it("match a pattern as a regular expression would", () => {
    const text = fc.string({ unit: fc.constantFrom("a", "b"), maxLength: 6 });
    const pattern = fc.string({ unit: fc.constantFrom("a", "b", "*"), maxLength: 6 });
    fc.assert(
      fc.property(
        pattern,
        text,
        (wanted, seen) => matchesPattern(wanted, seen) === new RegExp(`^${wanted.replaceAll("*", ".*")}$`).test(seen),
      ),
      { seed: 1, numRuns: 2000 },
    );
  });

  it("give a node to the first policy that selects it, and the control plane to none by default", () => {
    const cluster = withFault({
      policies: [{ ...REPLACE_ONLY, selector: { matchLabels: { pool: "gpu" } } }, findPolicy("standard")!],
      brakes: {},
    });
    cluster.edit("n-0", { metadata: { labels: { pool: "gpu" } } });
    cluster.edit("n-2", { metadata: { labels: { "node-role.kubernetes.io/control-plane": "" } } });
    for (const name of ["n-1", "n-2"]) cluster.setReady(name, "Unknown", -600);
    const { repair } = cluster.pass(0);
    expect(["n-0", "n-1", "n-2"].map((name) => repair(name)?.step)).toEqual(["replace", "reboot", undefined]);
  });
});

it("shows the step in a plan without cloud data, and says what it could not check", () => {
  const read = withFault().read();
  const { checks, timeline } = outlineSnapshot(
    { ...read, policy: { policies: [findPolicy("standard")!], pods: new Map() } },
    noMemory(),
    { mode: "enforce", sweep: 60_000, brakes: brakeSettings() },
    time(0),
    time(3600),
  );
  expect(checks[0]?.targets[0]?.repair).toMatchObject({
    state: "starting",
    step: "reboot",
    detail: expect.stringContaining("not checked"),
  });
  expect(
    [checks[0]!, ...timeline!].flatMap(({ writes }) =>
      writes.filter(({ kind }) => kind === "Instance").map(({ verb }) => verb),
    ),
  ).toEqual(["reboot", "terminate"]);
});

it("plans a policy through the package's export", () => {
  const { clusters } = planObjects([...withFault().nodes.values()], {
    now: new Date(time(0)),
    policies: { own: BUILT_IN_POLICIES.standard! },
  });
  expect(clusters[0]?.checks).toMatchObject([{ kind: "Policy", name: "own", counts: { unhealthy: 1 } }]);
});
