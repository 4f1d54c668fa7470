import { describe, expect, it } from "vitest";
import { fleetSchema } from "../../shared/fleet/fleet.ts";
import { answerPrompts } from "../../shared/pass/answer.ts";
import { MemoryStore } from "../../shared/store/memory-store.ts";
import { promptFor } from "../../shared/pass/prompt.ts";

async function deliver(notBefore: number) {
  const [readAt, queuedFor]: [number[], number[]] = [[], []];
  const ignore = async () => {};
  await answerPrompts([{ id: "message", prompt: promptFor("edge", notBefore) }], Date.now() + 120_000, {
    fleet: fleetSchema.parse({ clusters: [{ name: "edge", kubeconfigSecret: "edge" }] }),
    store: new MemoryStore(),
    open: () => Promise.reject(new Error("unreachable")),
    prompter: {
      enqueue: async (_, at) => void queuedFor.push(at),
      publish: ignore,
      schedule: ignore,
      unschedule: ignore,
    },
    publish: ignore,
    measure: ({ now }) => void readAt.push(now),
    log: { info() {}, warn() {}, error() {} },
  });
  return { readAt, queuedFor };
}

describe("a prompt that comes early", () => {
  it("is waited for when the queue could not come closer to its time", async () => {
    const notBefore = Date.now() + 400;
    const { readAt } = await deliver(notBefore);
    expect(readAt).toHaveLength(1);
    expect(readAt[0]).toBeGreaterThanOrEqual(notBefore);
  });

  it("goes back on the queue otherwise", async () => {
    const notBefore = Date.now() + 60_000;
    expect(await deliver(notBefore)).toEqual({ readAt: [], queuedFor: [notBefore] });
  });
});
