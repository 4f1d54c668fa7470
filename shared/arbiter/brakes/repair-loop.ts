// A repair that has not helped three times will not help a fourth. Replacements get new names, so they count by pool.
import { groupBy } from "../../values/collections.ts";
import { span, timestamp } from "../../values/time.ts";
import { type Brake, type Case, clear, hold, releaseCommand, type Scene, SWITCHED_OFF } from "./brake.ts";
import type { BrakeMemory, Loop, PastRepair } from "./memory.ts";
import { controlsOf } from "./stopped.ts";

const isOn = ({ of, name }: Loop, target: Case): boolean => name === (of === "node" ? target.nodeName : target.pool);

type History = Record<Loop["of"], ReadonlyMap<string | undefined, PastRepair[]>>;
const histories = new WeakMap<Scene, History>();

/** The repairs that count towards a loop. Grouped once a scene, since every target of an outage asks. */
function historyOf(scene: Scene): History {
  const known = histories.get(scene);
  if (known) return known;
  const { memory, settings, lastGoodStart, now } = scene;
  const from = now - (settings.repairLoop?.within ?? 0);
  const recent = memory.repairs.filter(({ at, isForgiven }) => at > from && !isForgiven);
  const failedStarts = recent.filter(
    ({ failedStart }) => failedStart && failedStart.born > (lastGoodStart.get(failedStart.pool) ?? -Infinity),
  );
  const history = {
    node: groupBy(recent, ({ node }) => node),
    pool: groupBy(failedStarts, ({ failedStart }) => failedStart?.pool),
  };
  histories.set(scene, history);
  return history;
}

/** A Machine with no Node has failed to start, whether it timed out or its provider gave up. */
function repairsInARow({ nodeName, pool, repair }: Case, scene: Scene): number {
  const history = historyOf(scene);
  const alike = (nodeName === undefined ? history.pool.get(pool) : history.node.get(nodeName)) ?? [];
  return repair ? alike.filter(({ occasion }) => occasion !== repair.occasion).length : alike.length;
}

/** The loop that holds the target: a remembered one, or one that this failure completes. */
export function loopOf(target: Case, scene: Scene): Loop | undefined {
  const { memory, settings, now } = scene;
  if (!settings.repairLoop) return undefined;
  const known = memory.loops.find((loop) => isOn(loop, target));
  if (known || repairsInARow(target, scene) < settings.repairLoop.times) return known;
  return target.nodeName === undefined
    ? { of: "pool", name: target.pool, since: now }
    : { of: "node", name: target.nodeName, since: now };
}

export const repairLoop: Brake = (target, scene) => {
  if (!scene.settings.repairLoop) return SWITCHED_OFF;
  const { times, within } = scene.settings.repairLoop;
  const loop = loopOf(target, scene);
  if (!loop)
    return clear(`${repairsInARow(target, scene)} repairs in a row within ${span(within)}; the brake is at ${times}`);
  const what =
    loop.of === "node"
      ? `node ${loop.name} failed again after ${times} repairs`
      : `another Machine of pool ${loop.name} failed to start after ${times} in a row`;
  return hold(
    `${what} within ${span(within)}, at ${timestamp(loop.since)}`,
    `you run "${releaseCommand(scene, loop.of, loop.name)}"`,
  );
};

/** Releasing a node or a pool ends its loop, and starts its count afresh. */
export function forgiveLoops(memory: BrakeMemory, scene: Pick<Scene, "guards" | "cluster">): BrakeMemory {
  const releases = controlsOf("release", scene);
  const isReleased = (of: Loop["of"], name: string | undefined, time: number): boolean =>
    name !== undefined && releases.some(({ scope, at }) => scope[of] === name && at >= time);
  return {
    ...memory,
    loops: memory.loops.filter(({ of, name, since }) => !isReleased(of, name, since)),
    repairs: memory.repairs.map((past) =>
      isReleased("node", past.node, past.at) || isReleased("pool", past.failedStart?.pool, past.at)
        ? { ...past, isForgiven: true }
        : past,
    ),
  };
}
