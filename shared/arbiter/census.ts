// Which of a cluster's nodes are down, whatever its checks select.
import { machineZones, zoneOf } from "../health/zones.ts";
import { listsOf } from "../objects/cluster-api.ts";
import { findCondition } from "../objects/conditions.ts";
import { isDeleting } from "../objects/metadata.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { groupBy, indexBy } from "../values/collections.ts";
import { lazy } from "../values/lazy.ts";
import { HOUR } from "../values/time.ts";
import type { Share } from "./brakes/setting.ts";

/** A node that has been down for longer is left out of the percentages. */
const COUNTED_FOR = 24 * HOUR;

export interface NodeCount {
  size: number;
  up: number;
  /** When each node that is down, and still counts, will stop counting. Soonest first. */
  down: number[];
}

export interface Census {
  all: NodeCount;
  zones: ReadonlyMap<string, NodeCount>;
}

interface Member {
  zone: string | undefined;
  downSince: number | undefined;
}

function countNodes(members: Member[], now: number): NodeCount {
  const ends = members.flatMap(({ downSince }) => (downSince === undefined ? [] : downSince + COUNTED_FOR));
  return {
    size: members.length,
    up: members.length - ends.length,
    down: ends.filter((end) => end >= now).sort((a, b) => a - b),
  };
}

export function takeCensus({ nodes = [], clusterApi, deletedNodes }: Snapshot, now: number): Census {
  // A fault of unknown age counts as new.
  const since = (time: string | null | undefined): number => (time ? Date.parse(time) : now);
  const zoneOfMachine = lazy(() =>
    machineZones(
      machines,
      indexBy(nodes, ({ metadata }) => metadata.name),
    ),
  );
  const machines = clusterApi?.machines ?? [];

  const present = nodes.map((node): Member => {
    const ready = findCondition(node.status?.conditions, "Ready");
    return { zone: zoneOf(node), downSince: ready?.status === "True" ? undefined : since(ready?.lastTransitionTime) };
  });
  // A Machine that is being deleted was meant to lose its Node.
  const vanished = machines
    .filter((machine) => deletedNodes.has(machine.status?.nodeRef?.name ?? "") && !isDeleting(machine))
    .map((machine): Member => {
      const verdict = findCondition(listsOf(machine).legacy, "HealthCheckSucceeded");
      return {
        zone: zoneOfMachine()(machine),
        downSince: since(verdict?.status === "False" ? verdict.lastTransitionTime : undefined),
      };
    });

  const members = [...present, ...vanished];
  const byZone = new Map<string, NodeCount>();
  for (const [zone, inZone] of groupBy(members, (member) => member.zone))
    if (zone !== undefined) byZone.set(zone, countNodes(inZone, now));
  return { all: countNodes(members, now), zones: byZone };
}

const isMost = (down: number, up: number, { percent, atLeast }: Share): boolean =>
  down >= atLeast && down * 100 >= percent * (down + up);

const isAllDown = ({ size, up }: NodeCount): boolean => size >= 2 && up === 0;

export const isOut = (count: NodeCount, share: Share): boolean =>
  isAllDown(count) || isMost(count.down.length, count.up, share);

/** When enough of the nodes that are down will have stopped counting. */
export function agesOutAt(count: NodeCount, { percent, atLeast }: Share): number | undefined {
  if (isAllDown(count)) return undefined;
  // `isMost` solved for the number down, since a search for each target of an outage would be quadratic.
  const fewestOut = Math.max(atLeast, count.up && Math.ceil((percent * count.up) / (100 - percent)));
  return count.down[count.down.length - fewestOut];
}

export function describeCount(count: NodeCount, { percent, atLeast }: Share, place: string): string {
  const { size, up, down } = count;
  if (isAllDown(count)) return `all ${size} nodes of ${place} are down`;
  const counted = up + down.length;
  const leftOut = size > counted ? `; ${size - counted} down for over 24h left out` : "";
  const found = Math.floor((down.length * 100) / Math.max(1, counted));
  return `${down.length} of ${counted} nodes of ${place} are down (${found}%; the brake is at ${percent}% and ${atLeast} nodes${leftOut})`;
}
