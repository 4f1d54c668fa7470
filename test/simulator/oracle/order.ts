// Where slots or budget are short, the oldest fault goes first.
import { type Host, isBad } from "../world/host.ts";
import type { Facts } from "./facts.ts";
import { Violation } from "./report.ts";

const onsetsOf = ({ node }: Host) =>
  (["Ready", "DiskPressure"] as const).flatMap((type) => {
    const shown = node?.shown[type];
    return shown && isBad(type, shown) ? [shown.changedAt, shown.reportedAt] : [];
  });

/** `waiting` were held for pace alone, before this pass and after it. `started` were not held before it. */
export function checkOrder(facts: Facts, started: Host[], waiting: Host[]) {
  if (facts.lostTries.length > 0 || facts.world.setup.limits?.timeFromFirstSeen) return;
  const isPlain = (host: Host) =>
    host.node && !host.isAnnotated && facts.ordersOn("possible", "release", host).length === 0;
  for (const host of started.filter(isPlain)) {
    const older = waiting.find(
      (other) =>
        isPlain(other) && other.pool === host.pool && Math.max(...onsetsOf(other)) < Math.min(...onsetsOf(host)),
    );
    if (older) throw new Violation("the oldest fault goes first", `${host.nodeName} went before ${older.nodeName}`);
  }
}
