// Histories under a policy that once broke a promise.
import { expect, it } from "vitest";
import { simulate } from "../simulate.ts";
import { AGENT, type PolicySetup } from "./history.ts";

it("an ordered reboot of a well node keeps its slot when the call is refused", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 5,
      policy: {
        rules: [{ condition: "Ready", for: 60, steps: ["reboot", "replace"] }],
        timeouts: { drain: 180, reboot: 180, replace: 1800 },
        whenDrainTimesOut: "hold",
        healthyFor: 120,
      },
      nodeLingers: 5,
      limits: {},
    },
    events: [
      { at: 1, is: "cloud", has: "calls-refused", for: 148 },
      { at: 1, is: "order", host: 9, steps: ["reboot", "replace"], for: 113 },
      { at: 1, is: "break", host: 1, shows: "Unknown", cause: "stopped" },
    ],
  });
  expect(violation).toBeUndefined();
});

it("wakes up when an order that cannot be carried out expires", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 1,
      policy: {
        rules: [{ condition: "Ready", for: 300, steps: ["cordon"] }],
        timeouts: { drain: 600, reboot: 180, replace: 600 },
        whenDrainTimesOut: "proceed",
        healthyFor: 30,
        skipRebootWithin: 1800,
      },
      nodeLingers: 40,
      limits: {},
    },
    events: [
      { at: 1, is: "break", host: 4, shows: "KernelDeadlock", cause: "failed-host" },
      { at: 1, is: "order", host: 4, steps: ["reboot"], for: 62 },
    ],
  });
  expect(violation).toBeUndefined();
});

it("wakes up when a second fault of an unhealthy node is overdue", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 1,
      policy: {
        rules: [
          { condition: "Ready", for: 60, steps: ["reboot", "replace"] },
          { condition: "KernelDeadlock", for: 60, steps: ["reboot"] },
        ],
        timeouts: { drain: 60, reboot: 600, replace: 600 },
        whenDrainTimesOut: "proceed",
        healthyFor: 120,
      },
      nodeLingers: 300,
      limits: {},
    },
    events: [
      { at: 784, is: "break", host: 2, shows: "False", cause: "broken" },
      { at: 1177, is: "break", host: 2, shows: "KernelDeadlock", cause: "hung" },
      { at: 1588, is: "break", host: 2, shows: "Unknown", cause: "hung" },
    ],
  });
  expect(violation).toBeUndefined();
});

it("holds a step for a suspect detector, though a real fault asks for a cordon", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 3,
      policy: {
        rules: [
          { condition: "KernelDeadlock", for: 300, steps: ["cordon"] },
          { condition: "AcceleratedHardwareReady", reason: "Reboot", for: 60, steps: ["reboot", "replace"] },
        ],
        timeouts: { drain: 600, reboot: 600, replace: 1800 },
        whenDrainTimesOut: "hold",
        healthyFor: 120,
        skipRebootWithin: false,
      },
      nodeLingers: 5,
      limits: {},
    },
    events: [
      { at: 1, is: "pod", host: 2, has: "long-grace", for: 72 },
      { at: 1, is: "bad-machine", host: 2, reason: "Reboot", returnsAfter: 300, for: 110 },
      { at: 1, is: "break", host: 2, shows: "KernelDeadlock", cause: "hung" },
      { at: 268, is: "bad-detector", reason: "Reboot", spares: 0, wave: 0, elsewhere: 0, for: 81 },
    ],
  });
  expect(violation).toBeUndefined();
});

it.each([100, 795])("an order of %i seconds whose termination is lost, and a later fault", (lasts) => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 1,
      policy: {
        rules: [{ condition: "Ready", for: 300, steps: ["reboot", "replace"] }],
        timeouts: { drain: 600, reboot: 600, replace: 600 },
        whenDrainTimesOut: "proceed",
        healthyFor: 30,
      },
      nodeLingers: 5,
      limits: {},
    },
    events: [
      { at: 1, is: "cloud", has: "calls-lost", for: 115 },
      { at: 1, is: "order", host: 0, steps: ["replace"], for: lasts },
      { at: 1255, is: "break", host: 0, shows: "Unknown", cause: "stopped" },
    ],
  });
  expect(violation).toBeUndefined();
});

const FLAPS = {
  rules: [{ condition: "Ready", for: 300, steps: ["replace"] }],
  flapping: { condition: AGENT, transitions: 4, steps: ["replace"] },
  timeouts: { drain: 600, replace: 1800 },
  whenDrainTimesOut: "proceed",
  healthyFor: 30,
} satisfies PolicySetup["policy"];
const FLAP = { at: 1, is: "flap", host: 0, reason: "Unlisted", every: 70, for: 410 } as const;

it("wakes up when the flapping that a waiting repair rests on ages out", () => {
  const { violation, holds } = simulate({
    setup: { zones: 1, workers: 5, policy: FLAPS, nodeLingers: 5, limits: {} },
    events: [
      { ...FLAP, for: 280 },
      { ...FLAP, at: 300, for: 140 },
      { at: 1, is: "volume", host: 0, pin: "node" },
    ],
  });
  expect([violation, holds["WaitsForApproval"]]).toEqual([undefined, 1]);
});

it("calls a person if no replacement comes for a node that stays Ready behind a lifecycle hook", () => {
  const pools: PolicySetup["pools"] = [{ name: "red", kind: "kops", size: 4, hook: 4800 }];
  const { violation, repairs } = simulate({
    setup: { zones: 1, workers: 1, pools, policy: FLAPS, nodeLingers: 5, limits: {} },
    events: [
      { at: 1, is: "bad-image", pool: "red", gives: "never-joins", every: 1, for: 533 },
      { at: 1, is: "order", host: 0, steps: ["replace"], for: 600 },
    ],
  });
  expect([violation, repairs]).toEqual([undefined, 1]);
});

it("times False and Unknown as one fault while another fault is overdue", () => {
  const rules: PolicySetup["policy"]["rules"] = [...FLAPS.rules, { condition: AGENT, for: 60, steps: ["replace"] }];
  const { violation } = simulate({
    setup: { zones: 1, workers: 6, policy: { ...FLAPS, rules }, nodeLingers: 5, limits: {} },
    events: [
      { at: 27, is: "break", host: 1, shows: "Unknown", cause: "broken" },
      { at: 158, is: "break", host: 1, shows: "False", cause: "broken" },
      { at: 256, is: "bad-detector", reason: "Replace", spares: 0, wave: 0, for: 600 },
    ],
  });
  expect(violation).toBeUndefined();
});

const REPLACES = {
  rules: [{ condition: "Ready", for: 60, steps: ["replace"] }],
  timeouts: { drain: 600, reboot: 180, replace: 1800 },
  whenDrainTimesOut: "ask",
  healthyFor: 30,
} satisfies PolicySetup["policy"];
const ONE_NODE = { zones: 1, workers: 1, policy: REPLACES, nodeLingers: 5, limits: {} };

it("goes on waiting while an approval cannot be read", () => {
  const { violation, losses } = simulate({
    setup: ONE_NODE,
    events: [
      { at: 1, is: "volume", host: 0, pin: "node" },
      { at: 1, is: "break", host: 0, shows: "False", cause: "broken" },
      { at: 102, is: "table-down", for: 148 },
      { at: 139, is: "approve", every: 610, lasts: 3600, isUndone: false, for: 1 },
    ],
  });
  expect(violation).toBeUndefined();
  expect(losses).toMatchObject({ goodReplaced: 1 });
});

it.each([10, 200])("a drain that a budget delays, and a table that is down for %i seconds", (lasts) => {
  const { violation } = simulate({
    setup: ONE_NODE,
    events: [
      { at: 1, is: "pod", host: 0, has: "budget", for: 1121 },
      { at: 1, is: "break", host: 0, shows: "False", cause: "broken" },
      { at: 201, is: "table-down", for: lasts },
    ],
  });
  expect(violation).toBeUndefined();
});

it("remembers a reboot whose boot came only after the next step had begun", () => {
  const { violation, losses } = simulate({
    setup: {
      ...ONE_NODE,
      workers: 0,
      pools: [{ name: "red", kind: "kops", size: 4, hardware: "metal" }],
      policy: {
        ...REPLACES,
        rules: [...REPLACES.rules, { condition: AGENT, for: 60, steps: ["reboot", "replace"] }],
        needsApproval: ["replace"],
      },
    },
    events: [{ at: 1, is: "bad-machine", host: 0, reason: "Reboot", returnsAfter: 900, for: 4000 }],
  });
  expect(violation).toBeUndefined();
  expect(losses).toMatchObject({ reboots: 1 });
});

it("an order does not keep a common cause open while groups cannot be read", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 2,
      policy: {
        rules: [
          { condition: "Ready", for: 300, steps: ["reboot"] },
          { condition: "AcceleratedHardwareReady", reason: "OnlyReboot", for: 60, steps: ["reboot"] },
        ],
        timeouts: { drain: 600, reboot: 600, replace: 1800 },
        whenDrainTimesOut: "proceed",
        mayReplace: { localVolumes: true },
        healthyFor: 30,
      },
      nodeLingers: 5,
      limits: {},
    },
    events: [
      { at: 1, is: "cloud", has: "group-unreadable", for: 913 },
      { at: 215, is: "flap", host: 5, every: 25, for: 586 },
      { at: 432, is: "order", host: 8, steps: ["reboot", "replace"], for: 450 },
      { at: 434, is: "flap", host: 6, reason: "OnlyReboot", every: 25, for: 419 },
    ],
  });
  expect(violation).toBeUndefined();
});

it("counts a lone fault towards the cluster's share, though a failed trial still holds its pool", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 3,
      policy: {
        rules: [
          { condition: "Ready", for: 60, steps: ["replace"] },
          { condition: "KernelDeadlock", for: 60, steps: ["replace"] },
          { condition: "AcceleratedHardwareReady", reason: "Reboot", for: 300, steps: ["reboot", "replace"] },
          { condition: "AcceleratedHardwareReady", reason: "OnlyReboot", for: 60, steps: ["reboot"] },
        ],
        timeouts: { drain: 600, reboot: 600, replace: 600 },
        whenDrainTimesOut: "ask",
        mayReplace: { localVolumes: true },
        healthyFor: 30,
        skipRebootWithin: 1800,
      },
      nodeLingers: 5,
      limits: {},
      pools: [
        { name: "red", kind: "managed", size: 3, podsFitElsewhere: false, startTakes: 780 },
        { name: "blue", kind: "karpenter", size: 3, podsFitElsewhere: false, hardware: "gpu" },
      ],
    },
    events: [
      { at: 1, is: "bad-machine", host: 8, reason: "Reboot", returnsAfter: 900, for: 4515 },
      { at: 1, is: "break", host: 0, shows: "Unknown", cause: "dead", for: 68 },
      { at: 83, is: "bad-machine", host: 2, reason: "OnlyReboot", returnsAfter: 20, for: 7133 },
      { at: 120, is: "break", host: 0, shows: "KernelDeadlock", cause: "dead" },
    ],
  });
  expect(violation).toBeUndefined();
});

it("a younger fault may take a slot in the pass that ends an older one's common cause", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 10,
      pools: [
        {
          name: "red",
          kind: "unlabelled",
          size: 4,
          hook: 4800,
          podsFitElsewhere: false,
          startTakes: 480,
          hardware: "metal",
        },
        { name: "blue", kind: "managed", size: 4, hook: 300, podsFitElsewhere: false },
      ],
      policy: {
        rules: [{ condition: "Ready", for: 300, steps: ["reboot", "replace"] }],
        timeouts: { drain: 600, replace: 1800 },
        whenDrainTimesOut: "ask",
        healthyFor: 120,
      },
      nodeLingers: 40,
      limits: { tooManyInFlight: { percent: 10, atLeast: 3 } },
    },
    events: [{ at: 1, is: "spread", count: 8, wave: 600, shows: "False", cause: "broken", for: 5400 }],
  });
  expect(violation).toBeUndefined();
});

it("wakes up when a hold on the evictions of a drain that waits for approval ends", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 1,
      policy: {
        rules: [{ condition: "KernelDeadlock", for: 60, steps: ["reboot", "replace"] }],
        timeouts: { drain: 180, reboot: 180, replace: 1800 },
        whenDrainTimesOut: "hold",
        healthyFor: 30,
      },
      nodeLingers: 40,
      limits: {},
    },
    events: [
      { at: 1, is: "break", host: 4, shows: "KernelDeadlock", cause: "hung" },
      { at: 1, is: "pod", host: 4, has: "budget", for: 258 },
      { at: 440, is: "unreachable", for: 238 },
    ],
  });
  expect(violation).toBeUndefined();
});

it("a cordoned node keeps its slot when its reboot is ordered", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 3,
      policy: {
        rules: [{ condition: "Ready", for: 300, steps: ["reboot", "replace"] }],
        timeouts: { drain: 180, reboot: 600, replace: 600 },
        whenDrainTimesOut: "hold",
        healthyFor: 120,
        flapping: { condition: "Ready", transitions: 6, steps: ["cordon"] },
      },
      nodeLingers: 40,
      limits: {},
      pools: [],
    },
    events: [
      { at: 1, is: "flap", host: 8, every: 70, for: 803 },
      { at: 127, is: "break", host: 6, shows: "Unknown", cause: "hung" },
      { at: 775, is: "order", host: 8, steps: ["reboot"], for: 8 },
    ],
  });
  expect(violation).toBeUndefined();
});

it("a repair that an order takes over lets no older fault start beside it", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 6,
      policy: {
        rules: [
          { condition: "Ready", for: 60, steps: ["replace"] },
          { condition: "AcceleratedHardwareReady", reason: "Cordon", for: 300, steps: ["cordon"] },
        ],
        timeouts: { drain: 600, replace: 600 },
        whenDrainTimesOut: "proceed",
        healthyFor: 120,
        skipRebootWithin: 1800,
      },
      nodeLingers: 300,
      limits: {},
      pools: [],
    },
    events: [
      { at: 1, is: "cloud", has: "calls-lost", for: 168 },
      { at: 39, is: "flap", host: 5, every: 25, for: 915 },
      { at: 119, is: "flap", host: 0, every: 200, for: 802 },
      { at: 196, is: "flap", host: 2, every: 70, for: 546 },
      { at: 497, is: "flap", host: 2, reason: "Cordon", every: 200, for: 200 },
      { at: 545, is: "order", host: 2, steps: ["reboot"], for: 57 },
    ],
  });
  expect(violation).toBeUndefined();
});

it("calls a person for a condition that comes back after the reboot, with a reason that no rule repairs", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 1,
      policy: {
        rules: [{ condition: "AcceleratedHardwareReady", reason: "OnlyReboot", for: 60, steps: ["reboot"] }],
        timeouts: { drain: 600, reboot: 600, replace: 1800 },
        whenDrainTimesOut: "proceed",
        needsApproval: ["replace"],
        mayReplace: { localVolumes: true },
        healthyFor: 120,
        skipRebootWithin: 1800,
      },
      nodeLingers: 5,
      limits: {},
      pools: [],
    },
    events: [
      { at: 141, is: "diagnose", host: 7, reason: "OnlyReboot", for: 138 },
      { at: 431, is: "diagnose", host: 7, reason: "Unlisted" },
    ],
  });
  expect(violation).toBeUndefined();
});

it("reboots for a real fault, though the repair began for one that is now in doubt", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 7,
      policy: {
        rules: [
          { condition: "KernelDeadlock", for: 300, steps: ["reboot"] },
          { condition: "AcceleratedHardwareReady", reason: "Replace", for: 60, steps: ["replace"] },
        ],
        timeouts: { drain: 600, reboot: 180, replace: 600 },
        whenDrainTimesOut: "ask",
        healthyFor: 30,
      },
      nodeLingers: 300,
      limits: {},
    },
    events: [
      { at: 1, is: "flap", host: 8, reason: "Unlisted", every: 25, for: 1381 },
      { at: 675, is: "cloud", has: "launch-suspended", for: 504 },
      { at: 842, is: "bad-detector", reason: "Replace", spares: 0, wave: 240, elsewhere: 0, for: 1720 },
      { at: 1421, is: "break", host: 1, shows: "KernelDeadlock", cause: "dead" },
    ],
  });
  expect(violation).toBeUndefined();
});

it("reads the other clusters when a common cause first shows in the middle of a pass", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 2,
      policy: {
        rules: [{ condition: "Ready", for: 60, steps: ["reboot", "replace"] }],
        timeouts: { drain: 180, replace: 600 },
        whenDrainTimesOut: "ask",
        needsApproval: ["replace"],
        mayReplace: { localVolumes: true },
        healthyFor: 30,
      },
      nodeLingers: 5,
      limits: {},
      pools: [{ name: "red", kind: "karpenter", size: 4, podsFitElsewhere: true, startTakes: 480, hardware: "gpu" }],
    },
    events: [
      { at: 1, is: "order", host: 1, steps: ["replace"], for: 100 },
      { at: 1, is: "other-clusters", count: 2, for: 299 },
      { at: 56, is: "break", host: 1, shows: "False", cause: "broken" },
      { at: 116, is: "stop", pool: "red", expires: true, for: 89 },
      { at: 131, is: "spread", pool: "red", count: 3, wave: 1, shows: "Unknown", cause: "dead", for: 113 },
      { at: 178, is: "break", host: 1, shows: "Unknown", cause: "stopped" },
    ],
  });
  expect(violation).toBeUndefined();
});

it("charges a repair for going on, though the answer to its record is lost", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 1,
      policy: {
        rules: [{ condition: "KernelDeadlock", for: 60, steps: ["replace"] }],
        timeouts: { drain: 60, reboot: 180, replace: 600 },
        whenDrainTimesOut: "ask",
        needsApproval: ["reboot"],
        healthyFor: 30,
      },
      nodeLingers: 40,
      limits: {},
    },
    events: [
      { at: 1, is: "volume", host: 7, pin: "node" },
      { at: 1, is: "break", host: 7, shows: "KernelDeadlock", cause: "dead", for: 1 },
      { at: 1, is: "break", host: 7, shows: "False", cause: "failed-host" },
      { at: 1, is: "job", host: 7, protection: "no-controller", for: 77 },
      { at: 394, is: "job", host: 7, protection: "no-controller", for: 29 },
      { at: 416, is: "trouble", how: "answer-lost", after: 3 },
      { at: 699, is: "job", host: 7, protection: "not-safe-to-evict", for: 34 },
    ],
  });
  expect(violation).toBeUndefined();
});

it("charges a repair for going on, though its call is refused", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 1,
      policy: {
        rules: [{ condition: "KernelDeadlock", for: 60, steps: ["reboot", "replace"] }],
        timeouts: { drain: 600, reboot: 600, replace: 1800 },
        whenDrainTimesOut: "ask",
        needsApproval: ["reboot"],
        healthyFor: 120,
      },
      nodeLingers: 300,
      limits: {},
    },
    events: [
      { at: 1, is: "break", host: 8, shows: "KernelDeadlock", cause: "dead" },
      { at: 1, is: "cloud", has: "calls-refused", for: 549 },
      { at: 96, is: "approve", every: 130, lasts: 20, isUndone: false, gains: "volume", for: 1064 },
      { at: 418, is: "lose-memory" },
    ],
  });
  expect(violation).toBeUndefined();
});

it("does not leave a real fault behind a suspect one's hold, once the reboot is over", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 3,
      policy: {
        rules: [
          { condition: "Ready", for: 60, steps: ["cordon"] },
          { condition: "KernelDeadlock", for: 60, steps: ["reboot", "replace"] },
          { condition: "AcceleratedHardwareReady", reason: "Replace", for: 300, steps: ["replace"] },
        ],
        timeouts: { drain: 180, reboot: 180, replace: 600 },
        whenDrainTimesOut: "ask",
        healthyFor: 120,
        skipRebootWithin: 1800,
      },
      nodeLingers: 5,
      limits: {},
    },
    events: [
      { at: 1, is: "cordon", host: 5, for: 1350 },
      { at: 1, is: "approve", every: 610, lasts: 3600, isUndone: false, for: 776 },
      { at: 1, is: "break", host: 5, shows: "KernelDeadlock", cause: "hung" },
      { at: 1, is: "bad-detector", reason: "Replace", spares: 2, wave: 1, elsewhere: 4, for: 1791 },
      { at: 1765, is: "break", host: 5, shows: "False", cause: "failed-host" },
    ],
  });
  expect(violation).toBeUndefined();
});

it("may drain a node in the second before Karpenter marks it", () => {
  const lines: string[] = [];
  const { violation } = simulate(
    {
      setup: {
        zones: 1,
        workers: 1,
        policy: {
          rules: [{ condition: "Ready", for: 60, steps: ["reboot", "replace"] }],
          timeouts: { drain: 600, replace: 1800 },
          whenDrainTimesOut: "ask",
          healthyFor: 120,
        },
        nodeLingers: 5,
        limits: {},
        pools: [{ name: "red", kind: "karpenter", size: 3, podsFitElsewhere: false, startTakes: 480, hardware: "gpu" }],
      },
      events: [
        { at: 1, is: "trouble", how: "killed", after: 1 },
        { at: 602, is: "retire", host: 1, count: 1, dueIn: 1800 },
        { at: 1433, is: "break", host: 1, shows: "Unknown", cause: "dead", for: 100 },
      ],
    },
    (line) => lines.push(line),
  );
  expect(violation).toBeUndefined();
  // Karpenter acts on a retirement after 15 minutes.
  expect(lines).toContainEqual(expect.stringContaining(`${602 + 900} node-001-pod-0 is asked to leave`));
});

it("counts a node that its repair is removing in the cluster's size", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 7,
      pools: [
        { name: "red", kind: "karpenter", size: 4, podsFitElsewhere: false },
        {
          name: "blue",
          kind: "unlabelled",
          size: 4,
          hook: 300,
          podsFitElsewhere: false,
          startTakes: 480,
          hardware: "metal",
        },
      ],
      policy: {
        rules: [{ condition: "Ready", for: 300, steps: ["reboot", "replace"] }],
        timeouts: { drain: 600, replace: 1800 },
        whenDrainTimesOut: "ask",
        healthyFor: 120,
      },
      nodeLingers: 40,
      limits: { dailyReplacements: { percent: 10, atLeast: 8 }, tooManyInFlight: { percent: 10, atLeast: 3 } },
    },
    events: [{ at: 1, is: "spread", count: 6, wave: 600, shows: "False", cause: "broken", for: 7200 }],
  });
  expect(violation).toBeUndefined();
});

it("may hold a pool for a trial that failed, and ended, before it had a fault", () => {
  const { violation } = simulate({
    setup: {
      zones: 1,
      workers: 2,
      policy: {
        rules: [
          { condition: "Ready", for: 60, steps: ["reboot", "replace"] },
          { condition: "KernelDeadlock", for: 60, steps: ["reboot"] },
        ],
        timeouts: { drain: 180, reboot: 180, replace: 1800 },
        whenDrainTimesOut: "ask",
        mayReplace: { localVolumes: true },
        healthyFor: 120,
      },
      nodeLingers: 5,
      limits: {},
      pools: [
        { name: "red", kind: "managed", size: 4, podsFitElsewhere: false, hardware: "windows" },
        { name: "blue", kind: "managed", size: 4, hook: 4800, podsFitElsewhere: false },
      ],
    },
    events: [
      { at: 1, is: "break", host: 5, shows: "KernelDeadlock", cause: "dead" },
      { at: 91, is: "spread", pool: "red", count: 2, wave: 0, shows: "Unknown", cause: "dead", for: 510 },
      { at: 253, is: "break", host: 5, shows: "Unknown", cause: "broken", for: 86 },
      { at: 526, is: "break", host: 9, shows: "KernelDeadlock", cause: "dead" },
    ],
  });
  expect(violation).toBeUndefined();
});
