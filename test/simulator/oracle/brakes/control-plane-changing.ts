import { HOUR } from "../../history.ts";
import type { Host } from "../../world/host.ts";
import type { RulesOf } from "./rule.ts";

export const controlPlaneChanging: RulesOf = (facts) => {
  const { world } = facts;
  const isUpgrading = () => world.ongoing.upgrade > 0 && world.setup.api !== undefined;
  /** The earliest and the latest time from which a host's hour may run, for each of its checks. */
  const earliest = new Map<Host, number>();
  let latest = new Map<Host, number>();
  let heldBy = new Map<Host, string | undefined>();
  let nodes = new Map<Host, Host["node"]>();
  return [
    {
      name: "ControlPlaneChanging",
      releasedBy: ["node", "zone", "pool"],
      wakesWithin: HOUR,
      holds: (bound, host) =>
        isUpgrading() &&
        host.pool !== "control-plane" &&
        facts.isWithin(bound, (bound === "sure" ? earliest : latest).get(host) ?? world.now, HOUR),
      looked() {
        for (const host of isUpgrading() ? world.hosts : [])
          if (!earliest.has(host) && facts.checksOf(host).some((check) => facts.isOverdue("possible", check, host)))
            earliest.set(host, world.now);
      },
      stored(held) {
        for (const host of earliest.keys()) if (!isUpgrading() || facts.isWell("sure", host)) earliest.delete(host);
        if (!held) return;
        const sinceOf = (host: Host, check?: string) =>
          (heldBy.get(host) === check && nodes.get(host) === host.node ? latest.get(host) : undefined) ?? world.now;
        latest = new Map(held.map(({ host, episode }) => [host, sinceOf(host, episode.check)]));
        heldBy = new Map(held.map(({ host, episode }) => [host, episode.check]));
        nodes = new Map(held.map(({ host }) => [host, host.node]));
      },
      forgot: () => latest.clear(),
    },
  ];
};
