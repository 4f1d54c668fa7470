// A repair that has not helped three times will not help a fourth. Replacements get new names, so they count by pool.
import * as z from "zod";
import type { Proposal } from "../../checks/proposal.ts";
import type { Target } from "../../checks/target.ts";
import { groupBy, indexBy } from "../../values/collections.ts";
import { duration } from "../../values/duration.ts";
import { lazy } from "../../values/lazy.ts";
import { span, timeOf, timestamp } from "../../values/time.ts";
import { controlsOf } from "../controls.ts";
import type { BrakeMemory, Loop } from "../memory.ts";
import type { ClusterView } from "../view.ts";
import { type Brake, clear, type PreparedBrake, releaseCommand } from "./brake.ts";
import { type BrakeSettings, lengthSchema, setting, whole } from "./setting.ts";

const NAME = "RepairLoop";

const limit = setting(
  "repairLoop",
  z.strictObject({ times: whole(1, 100), within: lengthSchema }).partial(),
  { times: 3, within: "6h" },
  "Holds a node or pool that repairs do not mend.",
);

/** Releasing a node or a pool ends its loop, and starts its count afresh. */
function afterReleases({ memory, snapshot }: ClusterView): Pick<BrakeMemory, "loops" | "repairs"> {
  const releases = controlsOf("release", snapshot);
  const isReleased = (of: Loop["of"], name: string | undefined, time: number): boolean =>
    name !== undefined && releases.some(({ scope, at }) => scope[of] === name && at >= time);
  return {
    loops: memory.loops.filter(({ of, name, since }) => !isReleased(of, name, since)),
    repairs: memory.repairs.map((past) =>
      isReleased("node", past.node, past.at) || isReleased("pool", past.failedStart?.pool, past.at)
        ? { ...past, isForgiven: true }
        : past,
    ),
  };
}

/** When the newest Machine of each pool that got a Node was made. */
function lastGoodStarts(targets: Target[]): Map<string, number> {
  const starts = new Map<string, number>();
  for (const { pool, object, node } of targets)
    if (node && node !== object)
      starts.set(pool, Math.max(starts.get(pool) ?? -Infinity, timeOf(object.metadata.creationTimestamp)));
  return starts;
}

function prepare(view: ClusterView): PreparedBrake | undefined {
  const { settings, targets, now } = view;
  const written = limit.in(settings);
  if (!written) return undefined;
  const [{ times }, within] = [written, duration(written.within).ms];
  const { loops, repairs } = afterReleases(view);
  const recent = repairs.filter(({ at, isForgiven }) => at > now - within && !isForgiven);
  const goodStarts = lazy(() => lastGoodStarts(targets));
  const byNode = groupBy(recent, ({ node }) => node);
  const byPool = groupBy(
    recent.filter(
      ({ failedStart }) => failedStart && failedStart.born > (goodStarts().get(failedStart.pool) ?? -Infinity),
    ),
    ({ failedStart }) => failedStart?.pool,
  );

  /** A Machine with no Node has failed to start, whether it timed out or its provider gave up. */
  const repairsInARow = ({ target: { nodeName, pool }, running }: Proposal): number =>
    ((nodeName === undefined ? byPool.get(pool) : byNode.get(nodeName)) ?? []).filter(
      ({ occasion }) => occasion !== running?.occasion,
    ).length;

  /** A remembered loop, or one that this failure completes. */
  function loopOf(proposal: Proposal): Loop | undefined {
    const { nodeName, pool } = proposal.target;
    const known = loops.find(({ of, name }) => name === (of === "node" ? nodeName : pool));
    if (known || repairsInARow(proposal) < times) return known;
    return nodeName === undefined ? { of: "pool", name: pool, since: now } : { of: "node", name: nodeName, since: now };
  }

  return {
    read(proposal) {
      const loop = loopOf(proposal);
      if (!loop)
        return clear(`${repairsInARow(proposal)} repairs in a row within ${span(within)}; the brake is at ${times}`);
      const what =
        loop.of === "node"
          ? `node ${loop.name} failed again after ${times} repairs`
          : `another Machine of pool ${loop.name} failed to start after ${times} in a row`;
      const why = `${what} within ${span(within)}, at ${timestamp(loop.since)}`;
      return { why, lifts: `you run "${releaseCommand(view, loop.of, loop.name)}"`, place: loop.name };
    },
    remember(holds) {
      const placed = [...holds].flatMap(
        ([proposal, found]) => (found.some(({ name }) => name === NAME) && loopOf(proposal)) || [],
      );
      return { repairs, loops: [...indexBy([...loops, ...placed], ({ of, name }) => `${of} ${name}`).values()] };
    },
  };
}

/** How long a past repair can count towards a loop. */
export const loopWindow = (settings: BrakeSettings): number => duration(limit.in(settings)?.within ?? "0").ms;

export const repairLoop = {
  name: NAME,
  setting: limit,
  needsPerson: true,
  releasedBy: ["node", "zone", "pool"],
  prepare,
} satisfies Brake;
