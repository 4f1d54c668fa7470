import type { RepairSummary, Tally } from "../../shared/reports/repair-summary.ts";
import { plain } from "../../shared/values/text.ts";
import { SECOND, span } from "../../shared/values/time.ts";
import { renderTable } from "../table.ts";

const HEAD = ["REPAIRS", "CURED", "FAILED AGAIN", "NOT CURED", "ONGOING", "UNKNOWN", "MEDIAN", "LONGEST"];

function cells({ repairs, cured, failedAgain, notCured, ongoing, unknown, secondsToRecovery: took }: Tally): string[] {
  const times = took ? [took.median, took.longest].map((seconds) => span(seconds * SECOND)) : ["-", "-"];
  return [...[repairs, cured, failedAgain, notCured, ongoing, unknown].map(String), ...times];
}

function section<Row extends Tally>(head: string[], rows: Row[], labelsOf: (row: Row) => string[]): string[] {
  const body = rows.map((row) => [...labelsOf(row).map(plain), ...cells(row)]);
  return rows.length > 0 ? ["", ...renderTable([...head, ...HEAD], body)] : [];
}

export const renderSummary = ({ total, byRuleAndStep, worstInstances, worstPools }: RepairSummary): string[] => [
  `Repairs: ${total.repairs}. Cured: ${total.cured}, of which ${total.failedAgain} failed again within a day.`,
  "The table by rule counts each step, so a repair with two steps is in two of its rows.",
  "MEDIAN and LONGEST show how long the cured nodes took to recover.",
  ...section(["RULE", "STEP"], byRuleAndStep, ({ rule = "not recorded", step }) => [rule, step]),
  ...section(
    ["MOST REPAIRED INSTANCES", "TARGET", "CLUSTER"],
    worstInstances,
    ({ instance = "-", target = "", cluster }) => [instance, target, cluster],
  ),
  ...section(["MOST REPAIRED POOLS", "CLUSTER"], worstPools, ({ pool = "", cluster }) => [pool, cluster]),
];
