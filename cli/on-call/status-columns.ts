import { plain } from "../../shared/values/text.ts";
import { span } from "../../shared/values/time.ts";
import type { StatusRow } from "../../shared/operations/on-call/status.ts";

export const STATUS_HEAD = [
  "CLUSTER",
  "STATE",
  "MODE",
  "LAST GOOD PASS",
  "HEALTHY",
  "PENDING",
  "REPAIRING",
  "HELD",
  "NEXT WAKE-UP",
];

export function statusCells(row: StatusRow, now: number): string[] {
  const { cluster, state, mode = "-", lastGoodPass, healthy, pending, repairing, held, nextWakeUp } = row;
  const wait = nextWakeUp && Date.parse(nextWakeUp) - now;
  return [
    plain(cluster),
    state,
    mode,
    lastGoodPass ? `${span(now - Date.parse(lastGoodPass))} ago` : "never",
    ...[healthy, pending, repairing, held].map((amount) => `${amount ?? "-"}`),
    typeof wait !== "number" ? "-" : wait > 0 ? `in ${span(wait)}` : "due",
  ];
}
