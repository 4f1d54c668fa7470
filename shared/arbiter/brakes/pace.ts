// The two brakes that limit how fast repairs begin. Each repair that they let through leaves less room for the next.
import { groupBy } from "../../values/collections.ts";
import type { Ledger } from "../../snapshot/controls.ts";
import type { KubeObject } from "../../objects/metadata.ts";
import { HOUR } from "../../values/time.ts";
import { type Case, clear, type Finding, hold, type Reading, type Scene, SWITCHED_OFF } from "./brake.ts";
import { nextRepairId, unspentId } from "./repairs.ts";
import { LARGEST_BUDGET, type Share } from "./settings.ts";

/** Budget that must be taken from the store before a repair is written. A limit that is absent is switched off. */
export interface Reservation {
  id: string;
  cluster: number | undefined;
  fleet: number | undefined;
}

export interface Pace {
  read(target: Case): Reading[];
  /** Counts the target's repair as begun. `isExempt` lets it past a spent budget. */
  take(target: Case, isExempt: boolean): Reservation | undefined;
}

export const IN_FLIGHT_FOR = HOUR;

export const isInFlight = ({ repair, verdict }: Case): boolean =>
  repair !== undefined && !repair.isGivenUp && verdict.state !== "healthy";

const limitOf = ({ percent, atLeast }: Share, size: number): number =>
  Math.max(atLeast, Math.floor((percent * size) / 100));
const working = ({ percent, atLeast }: Share, size: number): string => `${percent}% of ${size}, at least ${atLeast}`;
const ascending = (times: number[]): number[] => times.sort((a, b) => a - b);

/** `starts` is in order of time. */
function room(starts: number[], limit: number, why: string, lifts: string): Finding {
  const blocking = starts[starts.length - limit];
  return blocking === undefined ? clear(why) : hold(why, lifts, blocking + HOUR);
}

function flightsByCheck(cases: Case[], { guards, now }: Scene): Map<KubeObject, number[]> {
  const keyOf = ({ nodeName, subject }: Case): string => nodeName ?? subject;
  const starts = new Map<string, number>();
  for (const each of cases) {
    if (each.repair && isInFlight(each)) starts.set(keyOf(each), each.repair.since);
    else if (guards.failedStarts.get(each.subject) === "unknown") starts.set(keyOf(each), now);
  }
  const flights = [...groupBy(cases, ({ check }) => check)].map(([check, ofCheck]): [KubeObject, number[]] => [
    check,
    ascending(ofCheck.flatMap((each) => starts.get(keyOf(each)) ?? []).filter((start) => now < start + IN_FLIGHT_FOR)),
  ]);
  return new Map(flights);
}

function budget({ memory, now }: Scene, stored: Ledger | undefined) {
  const begun = Object.fromEntries(memory.repairs.map(({ id, at }) => [id, at]));
  const live = Object.entries({ ...begun, ...stored }).filter(([, at]) => now < at + HOUR);
  const [ids, starts] = [new Set(live.map(([id]) => id)), ascending(live.map(([, at]) => at))];
  return {
    read(id: string, limit: number, who: string, detail = ""): Finding {
      const why = `${who} began ${starts.length} of the ${limit} repairs allowed in an hour${detail}`;
      return ids.has(id)
        ? clear(`${why}, this one among them`)
        : room(starts, limit, why, "the oldest of them is an hour old");
    },
    take(id: string): void {
      if (!ids.has(id)) starts.push(now);
      ids.add(id);
    },
  };
}

export function paceOf(cases: Case[], scene: Scene): Pace {
  const { cluster, settings, census, guards, memory, now } = scene;
  const { tooManyInFlight: slots, hourlyBudget: share, fleetBudget } = settings;
  const flights = flightsByCheck(cases, scene);
  const ledgers = guards.ledgers && "fleet" in guards.ledgers ? guards.ledgers : undefined;
  const [ofCluster, ofFleet] = [budget(scene, ledgers?.cluster), budget(scene, ledgers?.fleet)];
  const clusterBudget = share && Math.min(limitOf(share, census.all.size), LARGEST_BUDGET);
  const past = groupBy(memory.repairs, ({ subject }) => subject);
  const charged = { ...ledgers?.fleet, ...ledgers?.cluster };
  const idOf = (target: Case): string =>
    unspentId(nextRepairId(target, cluster, past.get(target.subject)), target, charged);

  function tooManyInFlight({ check, checkSize }: Case): Finding {
    if (!slots) return SWITCHED_OFF;
    const [starts, limit] = [flights.get(check) ?? [], limitOf(slots, checkSize)];
    const why = `${starts.length} of the ${limit} repairs allowed at one time are running (${working(slots, checkSize)})`;
    return room(starts, limit, why, "one of their nodes is clear, or its repair is given up or an hour old");
  }

  function hourlyBudget(target: Case): Finding {
    const findings = [
      share &&
        clusterBudget &&
        ofCluster.read(idOf(target), clusterBudget, "the cluster", ` (${working(share, census.all.size)})`),
      fleetBudget && ofFleet.read(idOf(target), fleetBudget, "the fleet"),
    ].filter((finding) => typeof finding === "object");
    if (findings.length === 0) return SWITCHED_OFF;
    if (guards.ledgers && "failure" in guards.ledgers)
      return hold(`the budget cannot be read or reserved: ${guards.ledgers.failure}`, "the table answers again");
    return findings.find(({ lifts }) => lifts) ?? clear(findings.map(({ why }) => why).join("; "));
  }

  return {
    read: (target) =>
      Object.entries({ TooManyInFlight: tooManyInFlight, HourlyBudget: hourlyBudget }).map(([name, brake]) => ({
        name,
        ...(target.repair ? clear("it holds first steps only") : brake(target)),
      })),
    take(target, isExempt) {
      const id = idOf(target);
      flights.get(target.check)?.push(now);
      ofCluster.take(id);
      ofFleet.take(id);
      // An exempt repair needs no reservation: it counts once it is seen to run.
      return isExempt || !(clusterBudget ?? fleetBudget)
        ? undefined
        : { id, cluster: clusterBudget, fleet: fleetBudget };
    },
  };
}
