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
  "holds after an absence that ends during a clock skew": {
    setup: {
      zones: 1,
      workers: 1,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a"],
          watches: ["Ready", "DiskPressure"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: ["Reboot", "Replace"],
          stepTimeout: 300,
        },
      ],
    },
    events: [
      { at: 1, is: "bad-image", pool: "a", gives: "not-ready", for: 1 },
      { at: 202, is: "unreachable", for: 120 },
      { at: 303, is: "our-clock", ahead: -660, for: 66 },
    ],
  },
  "calls a person when a fault waits for a failed request whose check cannot judge the Machine": {
    setup: {
      api: "v1beta1",
      zones: 1,
      workers: 1,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-1",
          pools: ["a", "b"],
          watches: ["Ready"],
          timeout: 600,
          maxUnhealthy: 100,
          steps: ["Reboot", "Reprovision"],
          stepTimeout: 600,
        },
        {
          kind: "MachineHealthCheck",
          name: "machines-2",
          pools: ["a", "b"],
          watches: ["DiskPressure"],
          timeout: 300,
          maxUnhealthy: 100,
          steps: ["Reboot"],
        },
      ],
    },
    events: [
      { at: 1, is: "temper", of: "Reboot", temper: "fails" },
      { at: 1, is: "break", host: 2, shows: "False", needs: "Replace" },
    ],
  },
  "spends budget on a second repair that a wrong clock dates before the first, after the memory was lost": {
    setup: {
      zones: 1,
      workers: 2,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a", "b"],
          watches: ["Ready", "DiskPressure"],
          timeout: 300,
          maxUnhealthy: 100,
          steps: ["Reboot", "Reprovision", "Replace"],
          stepTimeout: 300,
          healthyDelay: 120,
        },
      ],
    },
    events: [
      { at: 1, is: "node-clock", in: { host: 0 }, ahead: -172800 },
      { at: 863, is: "bad-image", pool: "a", gives: "not-ready", for: 1 },
      { at: 2975, is: "flap", host: 0, with: "Unknown", every: 302, times: 3 },
      { at: 4181, is: "lose-memory" },
    ],
  },
  "spends budget on an annotated Machine's second repair, after the memory was lost": {
    setup: {
      api: "v1beta1",
      zones: 3,
      workers: 5,
      limits: { tooManyInFlight: { percent: 50, atLeast: 1 } },
      checks: [
        {
          kind: "MachineHealthCheck",
          name: "machines-0",
          pools: ["a", "b"],
          watches: ["Ready"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: ["Reboot"],
        },
      ],
    },
    events: [
      { at: 1, is: "flap", host: 7, with: "Unknown", every: 294, times: 1 },
      { at: 1, is: "relapse", host: 9, after: 431, times: 1 },
      { at: 220, is: "annotate", in: { zone: 2 } },
      { at: 239, is: "lose-memory" },
    ],
  },
  "starts an annotated Machine's repair beside the one that takes the last slot": {
    setup: {
      api: "v1beta2",
      zones: 1,
      workers: 3,
      limits: {},
      checks: [
        {
          kind: "MachineHealthCheck",
          name: "machines-0",
          pools: ["a", "b"],
          watches: ["Ready"],
          timeout: 300,
          maxUnhealthy: 100,
          steps: [],
        },
        {
          kind: "NodeHealthCheck",
          name: "nodes-2",
          pools: ["a"],
          watches: ["Ready"],
          timeout: 300,
          maxUnhealthy: 100,
          steps: ["Replace"],
        },
      ],
    },
    events: [
      { at: 113, is: "break", host: 0, shows: "Unknown", needs: "Reprovision" },
      { at: 363, is: "annotate", in: { host: 2 } },
    ],
  },
  "gives an annotated Machine of a MachinePool to the check that can repair it": {
    setup: {
      api: "v1beta1",
      zones: 1,
      workers: 3,
      hasMachinePool: true,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a", "b"],
          watches: ["Ready", "DiskPressure"],
          timeout: 60,
          maxUnhealthy: 40,
          steps: ["Reboot", "Reprovision"],
          stepTimeout: 300,
        },
        {
          kind: "MachineHealthCheck",
          name: "machines-1",
          pools: ["b"],
          watches: ["Ready"],
          timeout: 600,
          maxUnhealthy: 100,
          steps: [],
        },
      ],
    },
    events: [
      { at: 1, is: "annotate", in: { zone: 0 } },
      { at: 1, is: "outage", in: { zone: 0 }, spares: 1, wave: 0, for: 769 },
    ],
  },
  "spends budget on a second repair for a deleted Node, after the memory was lost": {
    setup: {
      api: "v1beta1",
      zones: 1,
      workers: 1,
      limits: { hourlyBudget: { percent: 10, atLeast: 1 } },
      checks: [
        {
          kind: "MachineHealthCheck",
          name: "machines-0",
          pools: ["a", "b", "control-plane"],
          watches: ["Ready"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: ["Reprovision"],
        },
      ],
    },
    events: [
      { at: 1, is: "break", host: 9, shows: "Unknown", needs: "Reboot" },
      { at: 322, is: "lose-memory" },
      { at: 448, is: "reclaim", in: { pool: "a" }, spares: 0 },
    ],
  },
  "calls a person when a fault waits for a request whose check cannot judge the node": {
    setup: {
      api: "v1beta2",
      zones: 1,
      workers: 1,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-1",
          pools: ["a", "b", "control-plane"],
          watches: ["DiskPressure"],
          timeout: 300,
          maxUnhealthy: 40,
          steps: ["Reboot", "Replace"],
          stepTimeout: 300,
          healthyDelay: 900,
        },
        {
          kind: "MachineHealthCheck",
          name: "machines-2",
          pools: ["a", "b", "control-plane"],
          watches: ["Ready", "DiskPressure"],
          timeout: 300,
          maxUnhealthy: 100,
          steps: ["Reboot"],
        },
      ],
    },
    events: [
      { at: 309, is: "break", host: 6, shows: "DiskPressure", needs: "Replace", for: 650 },
      { at: 1772, is: "break", host: 6, shows: "Unknown", needs: "Reboot" },
    ],
  },
  "does not take a fault dated in the future for one relapse after another": {
    setup: {
      zones: 1,
      workers: 1,
      hasControlPlane: true,
      limits: {},
      checks: [{ ...plain, pools: ["a", "b", "control-plane"], watches: ["DiskPressure"], timeout: 60 }],
    },
    events: [
      { at: 1, is: "break", host: 0, shows: "DiskPressure", needs: "Reprovision" },
      { at: 172, is: "node-clock", in: { all: true }, ahead: 31536000 },
      { at: 2620, is: "outage", in: { pool: "control-plane" }, spares: 0, wave: 1, for: 1 },
    ],
  },
  "holds Machines for an outage that a wrong clock dated, after the memory was lost": {
    setup: { ...small, workers: 4, limits: {}, checks: [{ ...machines, steps: ["Reboot"] }] },
    events: [
      { at: 1, is: "lose-memory" },
      { at: 1, is: "our-clock", ahead: -86400, for: 168 },
      { at: 1, is: "reclaim", in: { zone: 2 }, spares: 1 },
    ],
  },
  "holds for a blackout that was first seen with a slow clock, though the memory is lost later": {
    setup: {
      api: "v1beta2",
      zones: 1,
      workers: 2,
      limits: {},
      checks: [
        {
          kind: "MachineHealthCheck",
          name: "machines-1",
          pools: ["a", "b"],
          watches: ["Ready"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: ["Reprovision"],
        },
      ],
    },
    events: [
      { at: 1, is: "reclaim", in: { all: true }, spares: 0 },
      { at: 1, is: "our-clock", ahead: -660, for: 143 },
      { at: 144, is: "lose-memory" },
    ],
  },
  "counts a ladder once, though killed passes leave only its last request": {
    setup: {
      zones: 1,
      workers: 1,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a", "b"],
          watches: ["Ready"],
          timeout: 300,
          maxUnhealthy: 40,
          steps: ["Reboot", "Reprovision"],
          stepTimeout: 300,
        },
      ],
    },
    events: [
      { at: 4, is: "bad-image", pool: "b", gives: "not-ready", for: 1 },
      { at: 431, is: "trouble", how: "killed", after: 4 },
      { at: 825, is: "trouble", how: "killed", after: 1 },
    ],
  },
  "takes budget once, though the last pass's clock was a little ahead": {
    setup: {
      zones: 1,
      workers: 4,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a", "b"],
          watches: ["Ready", "DiskPressure"],
          timeout: 600,
          maxUnhealthy: 40,
          steps: ["Reboot", "Reprovision"],
          stepTimeout: 300,
          healthyDelay: 120,
        },
        {
          kind: "NodeHealthCheck",
          name: "nodes-1",
          pools: ["a"],
          watches: ["Ready", "DiskPressure"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: ["Reboot", "Replace"],
          stepTimeout: 1200,
        },
      ],
    },
    events: [
      { at: 1, is: "scale-down", host: 6, by: "autoscaler", for: 1 },
      { at: 1631, is: "break", host: 5, shows: "False", needs: "Replace" },
      { at: 1678, is: "our-clock", ahead: -86400, for: 1052 },
      { at: 2232, is: "relapse", host: 7, after: 334, times: 1 },
      { at: 2363, is: "our-clock", ahead: 45, for: 303 },
    ],
  },
  "starts no other repair beside a mark that its owner refuses, though no check selects the Machine": {
    setup: {
      api: "v1beta1",
      zones: 1,
      workers: 1,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a", "b"],
          watches: ["Ready"],
          timeout: 600,
          maxUnhealthy: 40,
          steps: ["Reboot"],
        },
      ],
    },
    events: [
      { at: 1, is: "temper", of: "owner", temper: "fails" },
      {
        at: 1,
        is: "put-check",
        check: {
          kind: "MachineHealthCheck",
          name: "machines-0",
          pools: ["a"],
          watches: ["Ready"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: [],
        },
      },
      { at: 1602, is: "break", host: 6, shows: "False", needs: "Replace", for: 924 },
      {
        at: 1709,
        is: "put-check",
        check: {
          kind: "MachineHealthCheck",
          name: "machines-0",
          pools: ["b"],
          watches: ["DiskPressure"],
          timeout: 300,
          maxUnhealthy: 40,
          steps: ["Reboot"],
        },
      },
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

it.each([
  [2641, 451],
  [5281, 1],
])("restarts the hour before an incident for a new machine with the same name (second %i)", (at, outage) => {
  const { violation } = simulate({
    setup: {
      ...small,
      reusesNames: true,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a"],
          watches: ["DiskPressure"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: ["Replace"],
        },
        { ...machines, watches: ["Ready", "DiskPressure"] },
      ],
    },
    events: [
      { at: 2338, is: "break", host: 1, shows: "DiskPressure", needs: "Replace" },
      { at: 2548, is: "break", host: 1, shows: "False", needs: "Replace" },
      { at, is: "break", host: 1, shows: "DiskPressure", needs: "Reboot" },
      { at: 6876, is: "outage", in: { zone: 0 }, spares: 0, wave: 1, for: outage },
    ],
  });
  expect(violation).toBeUndefined();
});

it("a Machine that an outage has held for a day is no longer a new one", () => {
  const { violation } = simulate({
    setup: {
      api: "v1beta2",
      zones: 1,
      workers: 1,
      limits: { repairLoop: { times: 1 } },
      checks: [
        {
          kind: "MachineHealthCheck",
          name: "machines-0",
          pools: ["b"],
          watches: ["Ready"],
          timeout: 600,
          maxUnhealthy: 100,
          steps: [],
        },
      ],
    },
    events: [
      { at: 1, is: "outage", in: { zone: 2 }, spares: 0, wave: 0, for: 90000 },
      { at: 1, is: "bad-image", pool: "b", gives: "not-ready", for: 1 },
      { at: 1, is: "bad-image", pool: "b", gives: "no-node", for: 1 },
    ],
  });
  expect(violation).toBeUndefined();
});

it("charges a day-old repair once for going on, though its Node is made again", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 4,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a", "b"],
          watches: ["Ready"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: ["Reboot", "Replace"],
          stepTimeout: 1200,
        },
      ],
    },
    events: [
      { at: 1, is: "break", host: 2, shows: "False", needs: "Replace" },
      { at: 2, is: "outage", in: { zone: 2 }, spares: 0, wave: 200, for: 90000 },
    ],
  });
  expect(violation).toBeUndefined();
});

it("tells of an owner's refusal for as long as it keeps another check from the Machine", () => {
  const { violation } = simulate({
    setup: {
      api: "v1beta1",
      zones: 1,
      workers: 1,
      limits: {},
      checks: [
        {
          kind: "MachineHealthCheck",
          name: "machines-0",
          pools: ["a"],
          watches: ["DiskPressure"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: [],
        },
      ],
    },
    events: [
      { at: 1, is: "temper", of: "owner", temper: "fails" },
      {
        at: 1,
        is: "put-check",
        check: {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a", "b", "control-plane"],
          watches: ["Ready", "DiskPressure"],
          timeout: 300,
          maxUnhealthy: 100,
          steps: ["Reboot", "Reprovision", "Replace"],
          stepTimeout: 600,
        },
      },
      { at: 1, is: "break", host: 3, shows: "Unknown", needs: "Replace" },
    ],
  });
  expect(violation).toBeUndefined();
});

it("waits for a request made by hand whose control-plane Node is gone", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 1,
      hasControlPlane: true,
      limits: {},
      checks: [
        {
          kind: "NodeHealthCheck",
          name: "nodes-0",
          pools: ["a", "b", "control-plane"],
          watches: ["Ready"],
          timeout: 60,
          maxUnhealthy: 100,
          steps: ["Reboot", "Reprovision", "Replace"],
          stepTimeout: 1200,
        },
      ],
    },
    events: [
      { at: 1, is: "rollout", pool: "control-plane", every: 195 },
      { at: 1, is: "request-by-hand", host: 6, for: 754 },
      { at: 540, is: "flap", host: 6, with: "Unknown", every: 314, times: 1 },
    ],
  });
  expect(violation).toBeUndefined();
});
