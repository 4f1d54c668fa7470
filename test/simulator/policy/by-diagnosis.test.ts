// Short histories with an agent. The oracle judges them, and their losses show that they do what their names say.
import { expect, it } from "vitest";
import { simulate } from "../simulate.ts";
import { AGENT, type PolicyEvent, type PolicySetup } from "./history.ts";

function play(events: PolicyEvent[], more: Partial<PolicySetup["policy"]> = {}) {
  const policy: PolicySetup["policy"] = {
    rules: [
      { condition: "Ready", for: 60, steps: ["reboot", "replace"] },
      { condition: AGENT, reason: "Reboot", for: 60, steps: ["reboot", "replace"] },
      { condition: AGENT, reason: "Replace", for: 60, steps: ["replace"] },
    ],
    timeouts: { drain: 600, reboot: 600, replace: 600 },
    whenDrainTimesOut: "proceed",
    healthyFor: 30,
    ...more,
  };
  const { violation, losses } = simulate({ setup: { zones: 1, workers: 6, nodeLingers: 5, policy }, events });
  expect(violation).toBeUndefined();
  return losses!;
}

const detector = { at: 1, is: "bad-detector", reason: "Replace", spares: 0, wave: 0, for: 7200 } as const;

it("replaces nothing for a detector that flags every node at once, and still reboots a hung node", () => {
  const losses = play([detector, { at: 600, is: "break", host: 2, shows: "Unknown", cause: "hung" }]);
  expect(losses).toMatchObject({ goodReplaced: 0, reboots: 1 });
});

it("replaces two machines at most for a detector that is rolled out", () => {
  expect(play([{ ...detector, wave: 600 }]).goodReplaced).toBeOneOf([1, 2]);
});

it("replaces a bad machine at its second fault, unless skipRebootWithin is off", () => {
  const events: PolicyEvent[] = [{ at: 1, is: "bad-machine", host: 0, reason: "Reboot", returnsAfter: 900, for: 1500 }];
  expect(play(events)).toMatchObject({ reboots: 1, badReplaced: 1 });
  expect(play(events, { skipRebootWithin: false })).toMatchObject({ reboots: 2, badReplaced: 0 });
});

it("keeps the slot of an ordered reboot, though the node looks well until it goes down", () => {
  const losses = play([
    { at: 373, is: "diagnose", host: 2, reason: "Reboot" },
    { at: 412, is: "order", host: 0, steps: ["reboot"], for: 600 },
  ]);
  expect(losses.reboots).toBe(2);
});

it("keeps the cordon after a lost termination while a new fault is pending", () => {
  const losses = play([
    { at: 1, is: "cloud", has: "calls-lost", for: 200 },
    { at: 1, is: "diagnose", host: 0, reason: "Replace", for: 300 },
    { at: 670, is: "diagnose", host: 0, reason: "Reboot" },
  ]);
  expect(losses.goodReplaced).toBe(0);
});
