import { describe, expect, it } from "vitest";
import { MINUTE } from "../../shared/values/time.ts";
import type { Ask, Breakdown, History, Limits, Step } from "./history.ts";
import { judge, timesReached } from "./oracle.ts";

const LIMITS: Limits = {
  unreadyFor: 5 * MINUTE,
  rebootFor: 10 * MINUTE,
  inFlight: 2,
  clusterBudget: 3,
  fleetBudget: 4,
};

// Times are minutes, and a node's first letter names its cluster.
const down = (node: string, from: number, until?: number): Breakdown => ({
  cluster: node.charAt(0),
  node,
  from: from * MINUTE,
  until: until && until * MINUTE,
});
const ask = (node: string, at: number, step: Step = "reboot"): Ask => ({
  cluster: node.charAt(0),
  node,
  step,
  at: at * MINUTE,
});
const historyOf = (...events: (Ask | Breakdown)[]): History => ({
  breakdowns: events.filter((event) => "from" in event),
  asks: events.filter((event) => "step" in event),
  leftOpen: [],
});
const broken = (...events: (Ask | Breakdown)[]): string[] =>
  judge(historyOf(...events), LIMITS).map((violation) => violation.broken);

/** Repairs that are due, each over in a minute. */
const repairs = (times: Record<string, number>): (Ask | Breakdown)[] =>
  Object.entries(times).flatMap(([node, at]) => [down(node, at - 6, at + 1), ask(node, at)]);

describe("the fault run's oracle", () => {
  it("accepts a blip, a ladder climbed in turn, and a new repair for a new breakdown", () => {
    const ladder = [down("a1", 0, 20), ask("a1", 6), ask("a1", 17, "reprovision")];
    expect(broken(down("a2", 0, 3), ...ladder, down("a1", 30, 40), ask("a1", 36))).toEqual([]);
  });

  it.each([
    ["never broke", [ask("a1", 6)]],
    ["is not yet overdue", [down("a1", 0, 9), ask("a1", 5)]],
    ["has recovered", [down("a1", 0, 9), ask("a1", 10, "replace")]],
    ["is overdue only if an earlier breakdown is counted", [down("a1", 0, 4), down("a1", 5, 20), ask("a1", 8)]],
  ])("finds the repair of a node that %s", (_, events) => {
    expect(broken(...events)).toEqual(["healthy"]);
  });

  it.each([
    ["a first step asked for twice", [ask("a1", 6), ask("a1", 30)]],
    ["two kinds of repair", [ask("a1", 6), ask("a1", 7, "replace")]],
    ["a second step before the first has had its time", [ask("a1", 6), ask("a1", 15, "reprovision")]],
    ["a second step with no first", [ask("a1", 30, "reprovision")]],
    ["a second step asked for twice", [ask("a1", 6), ask("a1", 17, "reprovision"), ask("a1", 30, "reprovision")]],
  ])("finds %s", (_, asks) => {
    expect(broken(down("a1", 0, 40), ...asks)).toEqual(["double"]);
  });

  it("finds one repair too many in flight, and none once a node is clear or its repair an hour old", () => {
    const two = (until: number) => [down("a1", 0, until), down("a2", 0, 99), ask("a1", 6), ask("a2", 20)];
    expect(broken(...two(99), ...repairs({ a3: 30 }))).toEqual(["inFlight"]);
    expect(broken(...two(25), ...repairs({ a3: 30 }))).toEqual([]);
    expect(broken(...two(99), ...repairs({ a3: 67 }))).toEqual([]);
  });

  it("finds a cluster over its budget in any hour", () => {
    expect(broken(...repairs({ a1: 40, a2: 50, a3: 70, a4: 99 }))).toEqual(["clusterBudget"]);
    expect(broken(...repairs({ a1: 40, a2: 50, a3: 70, a4: 100 }))).toEqual([]);
  });

  it("finds the fleet over its budget, though no cluster is", () => {
    expect(broken(...repairs({ a1: 10, b1: 20, c1: 30, a2: 40, b2: 50 }))).toEqual(["fleetBudget"]);
  });

  it("finds a node that is still down at the end, and a request that is still open", () => {
    expect(broken(down("a1", 0))).toEqual(["unrepaired"]);
    expect(judge({ ...historyOf(), leftOpen: ["a1"] }, LIMITS)).toMatchObject([{ broken: "unrepaired" }]);
  });

  it("counts the starts that took a limit's last place", () => {
    const reached = timesReached(historyOf(...repairs({ a1: 10, a2: 20, a3: 30, b1: 40 })), LIMITS);
    expect(Object.fromEntries(reached)).toEqual({ inFlight: 0, clusterBudget: 1, fleetBudget: 1 });
  });
});
