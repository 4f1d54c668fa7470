import { writeFile } from "node:fs/promises";
import { stackName } from "../../shared/aws/stack.ts";
import { openFleet } from "../../shared/operations/deployed-fleet.ts";
import { describeStop } from "../../shared/operations/on-call/controls.ts";
import { repairsSince } from "../../shared/operations/on-call/history.ts";
import { statusOf, type StatusRow } from "../../shared/operations/on-call/status.ts";
import { plain } from "../../shared/values/text.ts";
import { HOUR, timestamp } from "../../shared/values/time.ts";
import type { StackFlags } from "../options.ts";
import { withProgress } from "../progress.ts";
import { renderTable } from "../table.ts";
import { colour, complain, EXIT, printResult } from "../terminal.ts";
import { outlineControl } from "./controls.ts";
import { STATUS_HEAD, statusCells } from "./status-columns.ts";
import { statusPage } from "./status-page.ts";

interface StatusFlags extends StackFlags {
  html?: string;
}

const MOST_NOTES = 3;

function renderRow(row: StatusRow, now: number): string[] {
  const paint = {
    unseen: colour.red,
    failing: colour.red,
    attention: colour.red,
    held: colour.magenta,
    repairing: colour.yellow,
    pending: colour.yellow,
    new: colour.dim,
    ok: colour.green,
  };
  return statusCells(row, now).with(1, paint[row.state](row.state));
}

function renderNotes({ cluster, notes }: StatusRow): string[] {
  const more = notes.length > MOST_NOTES ? [`and ${notes.length - MOST_NOTES} more; see -o json`] : [];
  return [...notes.slice(0, MOST_NOTES), ...more].map((note) => plain(`${cluster}: ${note}`));
}

export async function statusCommand(flags: StatusFlags): Promise<number> {
  const fleet = await openFleet(flags);
  const [now, { clusters, stops, failure }] = [Date.now(), await statusOf(fleet)];
  if (failure !== undefined) complain(`the stops cannot be read, so every repair is held: ${failure}`);

  const remarks = [...stops.map(describeStop), ...clusters.flatMap(renderNotes)];
  const rows = clusters.map((row) => renderRow(row, now));
  printResult(flags, { now: timestamp(now), clusters, stops: stops.map(outlineControl) }, [
    ...renderTable(STATUS_HEAD, rows),
    ...(remarks.length > 0 ? ["", ...remarks] : []),
  ]);
  if (flags.html !== undefined) {
    const repairs = await repairsSince(now - 24 * HOUR, fleet, withProgress);
    const page = statusPage({ title: stackName(flags), now, clusters, stops: stops.map(describeStop), repairs });
    await writeFile(flags.html, page);
    complain(`wrote ${flags.html}`);
  }
  return failure === undefined ? EXIT.ok : EXIT.failed;
}
