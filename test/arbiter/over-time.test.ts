// Short histories that once broke a promise. The simulator's oracle judges them.
import { expect, it } from "vitest";
import type { Check, History } from "../simulator/history.ts";
import { simulate } from "../simulator/simulate.ts";

const rules = { pools: ["a", "b"], watches: ["Ready"], timeout: 300, maxUnhealthy: 100 } satisfies Partial<Check>;
const machines: Check = { ...rules, kind: "MachineHealthCheck", name: "machines", steps: [] };
const nodes: Check = {
  ...rules,
  kind: "NodeHealthCheck",
  name: "nodes",
  steps: ["Reboot", "Replace"],
  stepTimeout: 1200,
};
const plain: Check = { ...nodes, steps: ["Reboot"], stepTimeout: undefined };
const small = { api: "v1beta2", zones: 1, workers: 1 } as const;
const breaks = { at: 1, is: "break", host: 0, shows: "Unknown", needs: "Reboot" } as const;

const histories: Record<string, History> = {
  "wakes for a check's own timer, though a check with a closed gate has its verdict already": {
    setup: { ...small, checks: [machines, { ...machines, name: "strict", timeout: 60, maxUnhealthy: 40 }] },
    events: [breaks],
  },
  "counts a ladder once, though its first request is removed before its last": {
    setup: { zones: 1, workers: 1, limits: { hourlyBudget: { percent: 10, atLeast: 2 } }, checks: [nodes] },
    events: [
      { ...breaks, shows: "False", needs: "Replace" },
      { ...breaks, at: 2400 },
    ],
  },
  "does not take a fault with no date for one relapse after another": {
    setup: { ...small, checks: [{ ...nodes, healthyDelay: 900 }, machines] },
    events: [breaks, { at: 383, is: "annotate", in: { host: 0 } }],
  },
  "goes on with an open repair when only another check finds the relapse": {
    setup: { ...small, checks: [{ ...nodes, healthyDelay: 900 }, machines] },
    events: [breaks, { at: 765, is: "annotate", in: { host: 0 } }],
  },
  "wakes when the annotation is trusted again": {
    setup: { ...small, workers: 4, checks: [machines] },
    events: [
      ...[0, 1, 2, 3].map((host) => ({ ...breaks, host })),
      { at: 600, is: "annotate", in: { host: 0 } },
      { at: 700, is: "annotate", in: { host: 1 } },
    ],
  },
  "counts repairs that start together towards their pool's loop": {
    setup: {
      ...small,
      workers: 6,
      limits: { tooManyInFlight: { percent: 10, atLeast: 6 }, hourlyBudget: { percent: 25, atLeast: 6 } },
      checks: [machines],
    },
    events: [
      { at: 1, is: "bad-image", pool: "a", gives: "no-node", for: 3600 },
      { at: 1, is: "scale-up", pool: "a", count: 4 },
    ],
  },
  "holds Machines for an outage, though their verdict was dated by a clock that was behind": {
    setup: { ...small, workers: 2, checks: [machines] },
    events: [
      { at: 1, is: "our-clock", ahead: -660, for: 1324 },
      { at: 722, is: "reclaim", in: { all: true }, spares: 0 },
    ],
  },
  "uses budget as soon as it is free, after the memory was lost": {
    setup: { zones: 1, workers: 1, checks: [{ ...plain, timeout: 60 }] },
    events: [
      { at: 1, is: "relapse", host: 0, after: 239, times: 4 },
      { at: 1221, is: "lose-memory" },
    ],
  },
};

it.each(Object.entries(histories))("%s", (_, history) => {
  const { violation, repairs } = simulate(history);
  expect(violation).toBeUndefined();
  expect(repairs).toBeGreaterThan(0);
});

it("ends a plain template's step after 30 minutes, though the lease went with the Node", () => {
  const lines: string[] = [];
  const events: History["events"] = [
    { at: 1, is: "temper", of: "Reboot", temper: "silent" },
    { ...breaks, needs: "Replace" },
    { at: 600, is: "remake-node", host: 0 },
  ];
  const { violation } = simulate({ setup: { zones: 1, workers: 1, checks: [plain] }, events }, (line) =>
    lines.push(line),
  );
  expect(violation).toBeUndefined();
  expect(lines).toContain("302 asked: Reboot on machine-000 (node-000) by nodes");
  expect(lines).toContain("2103 timed-out: Reboot on machine-000 (node-000) by nodes");
});
