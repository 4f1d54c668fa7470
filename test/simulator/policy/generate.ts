import { HOUR, type Limits, MINUTE } from "../history.ts";
import type { Random } from "../random.ts";
import { AGAINST_TERMINATING, AGAINST_TOUCHING, CLOUD_TROUBLES } from "./history.ts";
import type { PolicyEvent, PolicyHappening, PolicyHistory, PolicySetup, Rule, Step } from "./history.ts";

function setupFrom(random: Random, limits: Limits): PolicySetup {
  const both: Step[] = ["reboot", "replace"];
  const rule = (condition: Rule["condition"]): Rule => ({
    condition,
    for: random.pick(60, 300),
    steps: random.pick<Step[]>(both, both, both, both, ["replace"], ["replace"], ["reboot"], ["cordon"]),
  });
  return {
    zones: random.pick(1, 2, 3),
    workers: random.chance(0.03) ? 20 : random.from(3, 9),
    policy: {
      rules: random.chance(0.5) ? [rule("Ready")] : [rule("Ready"), rule("KernelDeadlock")],
      timeouts: { drain: random.pick(60, 180, 600), reboot: random.pick(180, 600), replace: random.pick(600, 1800) },
      whenDrainTimesOut: random.pick("proceed", "proceed", "hold"),
      healthyFor: random.pick(30, 120),
    },
    nodeLingers: random.pick(5, 40, 300),
    limits: { ...limits, timeFromFirstSeen: undefined },
    runsEverySweep: random.chance(0.02),
  };
}

type Makers = { [Is in PolicyHappening["is"]]: () => Omit<Extract<PolicyHappening, { is: Is }>, "is"> };

function makersFor(random: Random): Makers {
  const favourite = random.from(0, 9);
  const host = (share = 0.8) => (random.chance(share) ? favourite : random.from(0, 9));
  const length = () => random.from(20, random.pick(3 * MINUTE, 20 * MINUTE, 20 * MINUTE, 90 * MINUTE));
  return {
    break: () => ({
      host: host(0.5),
      shows: random.pick("False", "Unknown", "Unknown", "KernelDeadlock"),
      cause: random.pick("hung", "hung", "hung", "broken", "dead", "dead", "failed-host", "stopped"),
      for: random.chance(0.25) ? length() : undefined,
    }),
    "recover-in-drain": () => ({ after: random.pick(1, 4, 30, 100) }),
    pod: () => ({ host: host(), has: random.pick("budget", "budget", "long-grace"), for: length() }),
    cordon: () => ({ host: host(), for: length() }),
    uncordon: () => ({ host: host() }),
    guard: () => ({ host: host(), by: random.pick(...AGAINST_TOUCHING, ...AGAINST_TERMINATING), for: length() }),
    cloud: () => ({ has: random.pick(...CLOUD_TROUBLES), for: length() }),
    reclaim: () => ({ host: host(0.5) }),
    outage: () => ({
      zone: random.chance(0.7) ? random.from(0, 2) : undefined,
      spares: random.pick(0, 0, 1),
      for: 5 * MINUTE + length(),
    }),
    stop: () => ({ host: random.chance(0.3) ? host() : undefined, expires: random.chance(0.5), for: length() }),
    "lose-memory": () => ({}),
    trouble: () => ({
      how: random.pick("killed", "killed", "killed", "conflict", "refused", "answer-lost", "late-stop"),
      after: random.from(0, 5),
    }),
    unreachable: () => ({ for: length() }),
    "table-down": () => ({ for: length() }),
  };
}

export function policyHistoryFrom(random: Random, limits: Limits): PolicyHistory {
  const [setup, makers] = [setupFrom(random, limits), makersFor(random)];
  const all = Object.keys(makers) as PolicyHappening["is"][];
  const mix: PolicyHappening["is"][] = [
    "break",
    random.pick("break", "cloud", "pod", "trouble"),
    ...Array.from({ length: random.from(2, 5) }, () => random.pick(...all, "cloud", "guard")),
  ];
  const span = random.pick(10 * MINUTE, 30 * MINUTE, 30 * MINUTE, 2 * HOUR);
  const events = Array.from({ length: random.from(4, 14) }, (_, index) => {
    const is = index === 0 ? "break" : random.pick(...mix);
    return { at: random.from(1, index === 0 ? span / 2 : span), is, ...makers[is]() } as PolicyEvent;
  });
  return { setup, events: events.sort((a, b) => a.at - b.at) };
}
