import { explainNode } from "../../shared/operations/on-call/explain.ts";
import type { SelectingCheck, Explanation } from "../../shared/reports/explain.ts";
import { plain } from "../../shared/values/text.ts";
import { span } from "../../shared/values/time.ts";
import type { StackFlags } from "../options.ts";
import { renderTable } from "../table.ts";
import { colour, EXIT, printResult } from "../terminal.ts";
import { ENTRY_HEAD, entryCells, outlineEntry } from "./history.ts";

const MOST_ENTRIES = 20;

function renderSelectingCheck(
  { check, target, standing, enforced, verdict, evidence, gate, brakes, repair, next }: SelectingCheck,
  now: number,
): string[] {
  const when = (time: string | undefined): string => (time ? `, at ${time} (in ${span(Date.parse(time) - now)})` : "");
  const runner = enforced
    ? "enforced"
    : standing.why
      ? `${standing.state}: ${standing.why}`
      : "observed: the cluster is in observe mode";
  return [
    "",
    `${colour.bold(plain(check))}, ${plain(runner)}`,
    `  Verdict: ${plain(`${target} is ${verdict.replace("-", " ")}`)}`,
    ...evidence.map((line) => `    ${plain(line)}`),
    ...(gate ? [`  Gate: ${gate.open ? "open" : colour.red("closed")}; ${plain(gate.arithmetic)}`] : []),
    ...(brakes.length > 0 ? ["  Brakes:"] : []),
    ...brakes.map(
      ({ name, why, lifts }) => `    ${lifts ? colour.magenta("‖") : colour.green("✓")} ${name}: ${plain(why)}`,
    ),
    ...(repair && repair.state !== "held"
      ? [`  Repair: ${repair.state.replace("-", " ")}; ${plain(repair.detail)}`]
      : []),
    `  Next: ${plain(next.what)}${when(next.at)}`,
  ];
}

function renderNow({ at, exists, checks }: Explanation): string[] {
  return [
    ...(exists === false ? ["The cluster has no such Node now."] : []),
    ...(checks.length === 0 && exists !== false ? ["No working check covers it, so it is not repaired."] : []),
    ...checks.flatMap((cover) => renderSelectingCheck(cover, Date.parse(at))),
  ];
}

export async function explainCommand(cluster: string, node: string, flags: StackFlags): Promise<number> {
  const { live, history } = await explainNode(cluster, node, flags);

  printResult(flags, { cluster, node, ...live, history: history.map(outlineEntry) }, [
    colour.bold(plain(`${node} in ${cluster}`)),
    ...("failure" in live
      ? [`${colour.red("error:")} the cluster cannot be read now, so nothing is judged: ${plain(live.failure)}`]
      : renderNow(live)),
    "",
    ...(history.length > 0
      ? renderTable(ENTRY_HEAD, history.slice(-MOST_ENTRIES).map(entryCells))
      : ["No repair or hold in the last 90 days."]),
  ]);
  return "failure" in live ? EXIT.failed : EXIT.ok;
}
