// When many nodes go at once, the network or the power has failed. Replacing them would only deepen the outage.
import { justAfter } from "../../health/evaluator.ts";
import { MINUTE, timestamp } from "../../values/time.ts";
import { type Brake, clear, type Finding, hold, releaseCommand, SWITCHED_OFF } from "./brake.ts";
import { agesOutAt, type Census, describeCount, type Headcount, isOut } from "./census.ts";
import type { PastOutage } from "./memory.ts";
import type { BrakeSettings, Share } from "./settings.ts";

const LONG_UNREACHABLE = 2 * MINUTE;

function outageOf(count: Headcount, share: Share, place: string, wayOut: string): Finding {
  const why = describeCount(count, share, place);
  if (!isOut(count, share)) return clear(why);
  const end = agesOutAt(count, share);
  const ageing = end === undefined ? "" : ", or they have been down for 24h";
  return hold(why, `enough of them are Ready, or you run "${wayOut}"${ageing}`, end && justAfter(end));
}

export const clusterBlackout: Brake = ({ nodeName, target }, scene) => {
  const share = scene.settings.clusterBlackout;
  const wayOut = releaseCommand(scene, "node", nodeName ?? target.metadata.name);
  return share ? outageOf(scene.census.all, share, "the cluster", wayOut) : SWITCHED_OFF;
};

export const zoneOutage: Brake = ({ zone }, scene) => {
  const { census, settings } = scene;
  if (!settings.zoneOutage) return SWITCHED_OFF;
  const count = zone === undefined ? undefined : census.zones.get(zone);
  if (zone === undefined || !count) return clear("it is in no known zone");
  if (census.zones.size < 2) return clear("the cluster has one zone");
  return outageOf(count, settings.zoneOutage, `zone ${zone}`, releaseCommand(scene, "zone", zone));
};

const describeOutage = ({ cause, zone }: PastOutage): string =>
  ({ blackout: "a blackout", zone: `the outage of zone ${zone}`, unreachable: "a time of being unreachable" })[cause];

/** After an outage the kubelets do not all report in the same second. */
export const recovering: Brake = ({ zone }, { memory, settings }) => {
  if (!settings.recovering) return SWITCHED_OFF;
  const last = memory.outages.findLast((outage) => outage.endedAt !== undefined && (outage.zone ?? zone) === zone);
  if (last?.endedAt === undefined) return clear("no outage has just ended");
  const why = `${describeOutage(last)} ended at ${timestamp(last.endedAt)}`;
  return hold(why, "kubelets have had time to report", last.endedAt + settings.recovering.for);
};

/** The outages that go on, and those that have just ended, in the order in which they ended. */
export function rememberOutages(
  before: PastOutage[],
  { all, zones }: Census,
  unreachableSince: number | undefined,
  { clusterBlackout: ofCluster, zoneOutage: ofZone, recovering: wait }: BrakeSettings,
  now: number,
): PastOutage[] {
  const ongoing: PastOutage[] = ofCluster && isOut(all, ofCluster) ? [{ cause: "blackout" }] : [];
  for (const [zone, count] of zones)
    if (ofZone && zones.size > 1 && isOut(count, ofZone)) ongoing.push({ cause: "zone", zone });
  const wasAway = unreachableSince !== undefined && now - unreachableSince > LONG_UNREACHABLE;
  const past: PastOutage[] = wasAway ? [...before, { cause: "unreachable" }] : before;
  const ended = past
    .filter(({ cause, zone }) => !ongoing.some((outage) => outage.cause === cause && outage.zone === zone))
    .map((outage) => ({ ...outage, endedAt: outage.endedAt ?? now }))
    .filter(({ endedAt }) => wait && now < endedAt + wait.for);
  return [...ended.sort((a, b) => a.endedAt - b.endedAt), ...ongoing];
}
