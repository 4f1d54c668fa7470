// Long histories under the default settings.
import { describe, expect, it } from "vitest";
import { isReady } from "../../../shared/model/objects/node.ts";
import { findPolicy } from "../../../shared/model/objects/named-policies.ts";
import { NOW } from "../../support/objects.ts";
import { inPool, play, playAll, range } from "./long-history.ts";
import {
  idOf,
  ofKarpenter,
  plainCluster,
  policyOf,
  REBOOTED,
  REPLACE_ONLY,
  TERMINATED,
  type PlainCluster,
} from "./plain-cluster.ts";

function withDown(size: number, down: number[], pool?: string) {
  const cluster = plainCluster({ size });
  inPool(cluster, "general", range(size));
  if (pool) inPool(cluster, pool, down);
  for (const index of down) cluster.setReady(`n-${index}`, "False", 0);
  return cluster;
}
const AGENT = { policies: [findPolicy("eks-agent")!] };
const namesOf = ({ pages }: { pages: { name: string }[] }) => pages.map(({ name }) => name);

describe("a bad CNI takes 42 of 99 nodes", () => {
  it("and new nodes are fine: a page first, one at a time, and nine in a day", () => {
    const cluster = withDown(99, range(42));
    for (const index of range(42)) cluster.edit(`n-${index}`, { status: { nodeInfo: { kubeletVersion: "v1.34.1" } } });
    const { pages, terminations, mostAtOnce } = play({ cluster }, 3);
    expect(pages[0]).toMatchObject({
      name: "CommonCause",
      what: expect.stringContaining("kubelet version v1.34.1, Ready=False"),
    });
    expect(pages[0]!.at).toBeLessThan(terminations[0]!);
    expect([mostAtOnce, terminations.length, pages[1]?.name]).toEqual([1, 9, "DailyReplacements"]);
    cluster.pass(...range(40).map((step) => 10_800 + step * 1800));
    expect(cluster.calls.filter((call) => call.startsWith("terminate"))).toHaveLength(9);
  });

  it("and 40% of new nodes are bad: it stops at the first that fails, until a person releases it", () => {
    const cluster = withDown(99, range(42));
    const story = { cluster, starts: (count: number) => count % 5 < 2 || count % 5 === 3 };
    expect(play(story, 4).terminations).toHaveLength(3);
    const held = cluster.calls.length;
    cluster.pass(200_000, 200_002);
    expect(cluster.calls).toHaveLength(held);
    cluster.controls = [
      {
        action: "release",
        scope: { cluster: "shop", pool: "general" },
        reason: "",
        at: NOW + 200_010_000,
        until: NOW + 200_011_000,
      },
    ];
    cluster.pass(200_020, 200_022);
    expect(cluster.calls).toHaveLength(held + 1);
  });

  it("in two pools, of which one is nearly all down: still one is tried", () => {
    const cluster = withDown(99, [...range(30), ...range(12).map((index) => index + 33)]);
    inPool(cluster, "db", range(33));
    const { pages, terminations } = play({ cluster, starts: () => false }, 1.5);
    expect([terminations.length, pages[0]?.what]).toEqual([1, expect.stringContaining("42 of 99 nodes")]);
  });
});

it.each([
  [30, 200],
  [3, 60],
  [2, 60],
])("a pool of %i in %i nodes is wholly down: one is tried", (down, size) => {
  const result = play({ cluster: withDown(size, range(down), "db"), starts: () => false }, 1.5);
  expect([result.terminations.length, result.cluster.calls.length, namesOf(result)[0]]).toEqual([1, 2, "CommonCause"]);
});

it("a pool's nodes go down a minute apart: still only one is tried", () => {
  const cluster = withDown(60, [], undefined);
  inPool(cluster, "db", range(3));
  const each = (after: number) => {
    if (after <= 120) cluster.setReady(`n-${after / 60}`, "Unknown", after);
  };
  expect(play({ cluster, each, starts: () => false }, 1).cluster.calls).toEqual([REBOOTED, TERMINATED]);
});

describe("the same fault in 50 clusters", () => {
  it("at once: no trial, and one page", () => {
    const results = playAll(
      range(50).map(() => ({ cluster: withDown(12, range(4)) })),
      0.5,
    );
    expect([results.flatMap(({ cluster }) => cluster.calls), results.flatMap(namesOf)]).toEqual([[], ["CommonCause"]]);
  });

  it("a node at a time, so that each cluster has begun a repair: no termination, and only the first two page", () => {
    const stories = range(50).map(() => {
      const cluster = withDown(12, []);
      const each = (after: number) =>
        after % 240 === 0 && after <= 720 && cluster.setReady(`n-${after / 240}`, "False", after);
      return { cluster, each };
    });
    const results = playAll(stories, 0.4);
    expect(results.map(({ cluster }) => cluster.calls)).toEqual(range(50).map(() => [REBOOTED]));
    expect(results.flatMap(namesOf)).toEqual(["CommonCause", "CommonCause"]);
  });

  it("ten minutes apart: one termination, and no page after the second cluster's", () => {
    const stories = range(6).map((turn) => {
      const cluster = withDown(12, []);
      const each = (after: number) =>
        after === turn * 600 && range(5).forEach((index) => cluster.setReady(`n-${index}`, "False", after));
      return { cluster, each };
    });
    const results = playAll(stories, 1.5);
    expect(results.flatMap(({ terminations }) => terminations)).toHaveLength(1);
    expect(results.map(namesOf)).toEqual([["CommonCause"], ["CommonCause"], [], [], [], []]);
  });

  it("hours after one cluster's: still one new page", () => {
    const stories = range(4).map((turn) => {
      const cluster = withDown(12, []);
      const each = (after: number) =>
        after === (turn && 7200) && range(3).forEach((index) => cluster.setReady(`n-${index}`, "False", after));
      return { cluster, each, starts: () => false };
    });
    const late = playAll(stories, 2.7).flatMap(({ pages }) => pages.filter(({ at }) => at >= 7200));
    expect(namesOf({ pages: late })).toEqual(["CommonCause"]);
  });
});

it("a pod kills each node it lands on, among 60: six a day, and a page", () => {
  const cluster = plainCluster({ size: 60 });
  function each(after: number) {
    const victim = [...cluster.nodes.values()].find((node) => isReady(node) && !node.spec?.unschedulable);
    if (after % 900 === 0) cluster.setReady(victim!.metadata.name, "Unknown", after);
  }
  const result = play({ cluster, each }, 8);
  expect([result.terminations.length, namesOf(result)[0]]).toEqual([6, "DailyReplacements"]);
});

it("an agent flags one Ready node every 20 minutes: a fifth is cordoned, and a person is paged", () => {
  const cluster = plainCluster({ size: 20, ...AGENT });
  function each(after: number) {
    if (after % 1200 === 0 && after < 24_000)
      cluster.report(`n-${after / 1200}`, "AcceleratedHardwareReady", "False", after, "FabricManagerNotRunning");
  }
  const result = play({ cluster, each }, 8);
  expect(result.mostCordoned).toBeLessThanOrEqual(4);
  expect(namesOf(result)).toContain("CommonCause");
});

it("every Ready node has had the fault since it joined: none is touched", () => {
  const cluster = plainCluster({ size: 8, ...AGENT });
  for (const index of range(8))
    cluster.report(`n-${index}`, "NetworkingReady", "False", -80_000 + index * 9000, "InterfaceNotUp");
  const result = play({ cluster }, 2);
  expect([result.mostCordoned, namesOf(result)]).toEqual([0, ["CommonCause"]]);
});

it.each([
  [1, 100],
  [3, 100],
])("%i of %i nodes break: they are repaired at once, with no page", (down, size) => {
  const { terminations, pages } = play({ cluster: withDown(size, range(down)) }, 0.5);
  expect([terminations, pages]).toEqual([range(down).map(() => 1020), []]);
});

it.each([200, 100])("a lone fault beside a broken pool of 30, in %i nodes, is repaired at once", (size) => {
  const cluster = withDown(size, range(30), "db");
  cluster.setReady("n-50", "False", 10);
  cluster.pass(0, 320, 322);
  expect(cluster.calls).toEqual([REBOOTED, `reboot ${idOf(50)}`]);
});

it("leaves a zone's outage to its own brake, and still repairs a fault in another zone", () => {
  const cluster = withDown(12, [0, 3, 6, 9, 1]);
  const result = play({ cluster }, 0.2);
  expect([cluster.calls, namesOf(result)]).toEqual([[`reboot ${idOf(1)}`], ["ZoneOutage"]]);
});

describe("after a failed trial in a pool of 10 with 3 down", () => {
  const DAY = 86_400;
  /** No new Node ever joins. */
  function withFailedTrial() {
    const cluster = withDown(60, range(3));
    inPool(cluster, "db", range(10));
    cluster.pass(0, 310, 312, 920, 922);
    cluster.finishTermination(0);
    const { alerts } = cluster.pass(1000, 3000);
    expect(cluster.calls).toEqual([REBOOTED, TERMINATED]);
    return { cluster, alerts };
  }
  const release = (part: object, at: number) => ({
    action: "release" as const,
    scope: { cluster: "shop", ...part },
    reason: "",
    at: NOW + at * 1000,
    until: NOW + at * 1000 + 1000,
  });

  it("the incident gives the command that releases the pool", () => {
    expect(withFailedTrial().alerts.find(({ name }) => name === "CommonCause")?.reason).toContain(
      'since the repair of n-0 failed. Once the cause is fixed, run "fleet-medic release-hold shop --pool db"',
    );
  });

  it("the other two stay held, with an incident, once the lost machine is forgotten", () => {
    const { cluster } = withFailedTrial();
    const { alerts } = cluster.pass(2 * DAY, 2 * DAY + 2, 2 * DAY + 4);
    expect([cluster.calls.length, alerts.map(({ name }) => name)]).toEqual([2, ["CommonCause"]]);
  });

  it("a Ready node's hold names the failure too, since fewer faults would not end it", () => {
    const { cluster } = withFailedTrial();
    cluster.policies = AGENT.policies;
    cluster.report("n-5", "AcceleratedHardwareReady", "False", 3000, "FabricManagerNotRunning");
    expect(cluster.pass(6000).repair("n-5")?.detail).toContain("the repair of n-0 failed");
  });

  it("the hold ends when they recover", () => {
    const { cluster } = withFailedTrial();
    for (const name of ["n-1", "n-2"]) cluster.setReady(name, "True", 3100);
    cluster.pass(3200);
    cluster.setReady("n-5", "False", 3300);
    cluster.pass(3610, 3612);
    expect(cluster.calls.at(-1)).toBe(`reboot ${idOf(5)}`);
  });

  it.each([
    [{ pool: "general" }, 0],
    [{ zone: "a" }, 0],
    [{ pool: "db" }, 1],
  ])("a release of %j that has expired leads to %i more trials", (part, trials) => {
    const { cluster } = withFailedTrial();
    cluster.controls = [release(part, 3010)];
    cluster.pass(3100, 3102, 3104);
    expect(cluster.calls).toHaveLength(2 + trials);
  });

  it("a pool that breaks later has its own trial, though its nodes are newer", () => {
    const { cluster } = withFailedTrial();
    for (const index of [70, 71, 72]) cluster.add(index, DAY);
    inPool(cluster, "web", [70, 71, 72]);
    cluster.pass(2 * DAY);
    for (const index of [70, 71, 72]) cluster.setReady(`n-${index}`, "False", 2 * DAY + 10);
    cluster.pass(2 * DAY + 20, 2 * DAY + 320, 2 * DAY + 322);
    expect(cluster.calls.slice(2)).toEqual([`reboot ${idOf(70)}`]);
  });

  it("a blackout does not end the hold", () => {
    const { cluster } = withFailedTrial();
    const setRest = (status: string, at: number) =>
      range(50).forEach((index) => cluster.setReady(`n-${index + 10}`, status, at));
    cluster.pass(2 * DAY);
    setRest("Unknown", 2 * DAY + 10);
    cluster.pass(2 * DAY + 20, 2 * DAY + 80);
    setRest("True", 2 * DAY + 100);
    cluster.pass(2 * DAY + 110, 2 * DAY + 600, 2 * DAY + 602);
    expect(cluster.calls).toHaveLength(2);
  });
});

describe("after a trial in a pool of Karpenter's, which owes no new node", () => {
  function afterTrial(down: number, size: number) {
    const cluster = plainCluster({ size: 60, policies: [REPLACE_ONLY] });
    for (const index of range(size)) ofKarpenter(cluster, index);
    for (const index of range(down)) cluster.setReady(`n-${index}`, "False", 0);
    cluster.pass(0, 310, 312);
    cluster.finishTermination(0);
    return cluster;
  }

  it.each([
    [8, 8],
    [3, 10],
    [2, 2],
  ])("with %i of %i down, the next waits until a new node is healthy", (down, size) => {
    const cluster = afterTrial(down, size);
    expect(cluster.pass(400, 402).alerts.find(({ name }) => name === "CommonCause")?.reason).toContain(
      'no healthy new node in place of n-0. If none is needed, run "fleet-medic release-hold shop --pool gpu"',
    );
    cluster.add(70, 420, "False");
    ofKarpenter(cluster, 70);
    cluster.pass(430, 900, 902);
    expect(cluster.calls).toEqual(["delete claim-0"]);
    cluster.setReady("n-70", "True", 910);
    cluster.pass(920, 922);
    expect(cluster.calls.slice(0, 2)).toEqual(["delete claim-0", "delete claim-1"]);
  });

  it("a release of the pool lets the next be tried", () => {
    const cluster = afterTrial(8, 8);
    cluster.pass(400);
    const at = NOW + 410_000;
    cluster.controls = [{ action: "release", scope: { cluster: "shop", pool: "gpu" }, reason: "", at, until: at + 1 }];
    cluster.pass(420, 422);
    expect(cluster.calls).toEqual(["delete claim-0", "delete claim-1"]);
  });
});

it.each([
  ["Karpenter", (cluster: PlainCluster) => range(20).forEach((index) => ofKarpenter(cluster, index))],
  ["a group", (cluster: PlainCluster) => inPool(cluster, "gpu", range(20))],
])("a repair that began before a release is a trial after it, in a pool of %s", (_, makePool) => {
  const cluster = withDown(100, range(4));
  makePool(cluster);
  cluster.pass(0, 310, 312);
  for (const index of [4, 5, 6, 7]) cluster.setReady(`n-${index}`, "False", 400);
  cluster.pass(400, 720);
  const at = NOW + 730_000;
  cluster.controls = [{ action: "release", scope: { cluster: "shop", pool: "gpu" }, reason: "", at, until: at + 1 }];
  const destroyed = () => cluster.calls.filter((call) => !call.startsWith("reboot"));
  for (let after = 780; after < 6000; after += 120) {
    const before = destroyed().length;
    cluster.pass(after, after + 2);
    for (const call of destroyed().slice(before)) cluster.finishTermination(Number(call.split("-")[1]));
  }
  expect(destroyed()).toHaveLength(1);
});

it("a replacement that may take two hours is still the only trial", () => {
  const cluster = plainCluster({ size: 60, policies: [policyOf({ timeouts: { replace: "2h" } })] });
  inPool(cluster, "db", range(3));
  for (const index of range(3)) cluster.setReady(`n-${index}`, "False", 0);
  cluster.pass(0, 310, 312, 920, 922);
  cluster.finishTermination(0);
  cluster.pass(1000, 5000, 5002);
  expect(cluster.calls).toEqual([REBOOTED, TERMINATED]);
});

it("passes that are killed at any write terminate no more than the day allows", () => {
  for (const writes of [1, 2, 3, 4]) {
    const cluster = plainCluster({ size: 30, policies: [REPLACE_ONLY] });
    for (const index of range(5)) {
      const at = index * 4000;
      cluster.setReady(`n-${index}`, "False", at - 600);
      for (const step of range(6)) {
        let left = 2 * writes - (step % 2);
        cluster.killablePass(at + step * 10, () => left-- > 0);
      }
      cluster.pass(at + 900, at + 902);
      if (!cluster.calls.includes(`terminate ${idOf(index)}`)) continue;
      cluster.finishTermination(index);
      cluster.add(100 + index, at + 1000);
    }
    expect(cluster.calls).toEqual(range(3).map((index) => `terminate ${idOf(index)}`));
  }
});

it("an order pages nobody for faults that are within their timeout", () => {
  const cluster = withDown(60, range(2), "db");
  const repair = { steps: ["reboot" as const], instance: idOf(0), bootId: "first" };
  const scope = { cluster: "shop", node: "n-0" };
  cluster.controls = [
    { action: "repair", scope, repair, at: NOW, until: NOW + 3_600_000, reason: "" },
    { action: "stop", scope, at: NOW, reason: "" },
  ];
  const isPaged = (at: number) => cluster.pass(at).alerts.some(({ name }) => name === "CommonCause");
  expect([isPaged(10), isPaged(310)]).toEqual([false, true]);
});
