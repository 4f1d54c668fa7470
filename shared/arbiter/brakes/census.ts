// Which of a cluster's nodes are down, whatever its checks select.
import { listsOf, type Machine } from "../../objects/cluster-api.ts";
import { groupBy } from "../../values/collections.ts";
import { findCondition } from "../../objects/conditions.ts";
import { isDeleting, label } from "../../objects/metadata.ts";
import type { Node } from "../../objects/node.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import { HOUR } from "../../values/time.ts";
import type { Share } from "./settings.ts";

/** A node that has been down for longer is left out of the percentages. */
const WRITTEN_OFF = 24 * HOUR;

export interface Headcount {
  size: number;
  up: number;
  /** When each node that is down, and still counts, will stop counting. Soonest first. */
  down: number[];
}

export interface Census {
  all: Headcount;
  zones: ReadonlyMap<string, Headcount>;
  zoneOfMachine(this: void, machine: Machine): string | undefined;
}

interface Member {
  zone: string | undefined;
  downSince: number | undefined;
}

export const zoneOf = (node: Node): string | undefined => label(node, "topology.kubernetes.io/zone") || undefined;

function headcount(members: Member[], now: number): Headcount {
  const ends = members.flatMap(({ downSince }) => (downSince === undefined ? [] : downSince + WRITTEN_OFF));
  return {
    size: members.length,
    up: members.length - ends.length,
    down: ends.filter((end) => end >= now).sort((a, b) => a - b),
  };
}

export function takeCensus({ nodes = [], clusterApi, deletedNodes }: Snapshot, now: number): Census {
  // A fault of unknown age counts as new.
  const since = (time: string | null | undefined): number => (time ? Date.parse(time) : now);
  const zones = new Map(nodes.map((node) => [node.metadata.name, zoneOf(node)]));
  const machines = clusterApi?.machines ?? [];
  const ofNode = ({ status }: Machine): string | undefined => zones.get(status?.nodeRef?.name ?? "");

  // A failure domain need not be spelt as its zone is: on Azure, "1" is "westeurope-1".
  const spellings = new Map<unknown, string | undefined>();
  for (const machine of machines)
    if (machine.spec?.failureDomain && ofNode(machine)) spellings.set(machine.spec.failureDomain, ofNode(machine));
  const zoneOfMachine = (machine: Machine): string | undefined =>
    ofNode(machine) ?? spellings.get(machine.spec?.failureDomain) ?? (machine.spec?.failureDomain || undefined);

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
        zone: zoneOfMachine(machine),
        downSince: since(verdict?.status === "False" ? verdict.lastTransitionTime : undefined),
      };
    });

  const members = [...present, ...vanished];
  const byZone = new Map<string, Headcount>();
  for (const [zone, inZone] of groupBy(members, (member) => member.zone))
    if (zone !== undefined) byZone.set(zone, headcount(inZone, now));
  return { all: headcount(members, now), zones: byZone, zoneOfMachine };
}

const isMost = (down: number, up: number, { percent, atLeast }: Share): boolean =>
  down >= atLeast && down * 100 >= percent * (down + up);

const isDark = ({ size, up }: Headcount): boolean => size >= 2 && up === 0;

export const isOut = (count: Headcount, share: Share): boolean =>
  isDark(count) || isMost(count.down.length, count.up, share);

/** When enough of the nodes that are down will have stopped counting. */
export function agesOutAt(count: Headcount, { percent, atLeast }: Share): number | undefined {
  if (isDark(count)) return undefined;
  // `isMost` solved for the number down, since a search for each target of an outage would be quadratic.
  const fewestOut = Math.max(atLeast, count.up && Math.ceil((percent * count.up) / (100 - percent)));
  return count.down[count.down.length - fewestOut];
}

export function describeCount(count: Headcount, { percent, atLeast }: Share, place: string): string {
  const { size, up, down } = count;
  if (isDark(count)) return `all ${size} nodes of ${place} are down`;
  const counted = up + down.length;
  const leftOut = size > counted ? `; ${size - counted} down for over 24h left out` : "";
  const found = Math.floor((down.length * 100) / Math.max(1, counted));
  return `${down.length} of ${counted} nodes of ${place} are down (${found}%; the brake is at ${percent}% and ${atLeast} nodes${leftOut})`;
}
