import { writeFile } from "node:fs/promises";
import { stackName } from "../shared/aws/stack.ts";
import { isInForce } from "../shared/snapshot/controls.ts";
import { HOUR, timestamp } from "../shared/values/time.ts";
import { readControls } from "../shared/store/limits.ts";
import { type StatusRow, statusRows } from "../shared/operations/status.ts";
import { outlineControl, renderStop } from "./controls.ts";
import { openFleet } from "./deployed-fleet.ts";
import { readHistory } from "./history.ts";
import type { StackFlags } from "./stack.ts";
import { STATUS_HEAD, statusCells } from "./status-columns.ts";
import { statusPage } from "./status-page.ts";
import { renderTable } from "./table.ts";
import { colour, complain, EXIT, plain, print, printJson } from "./terminal.ts";

export interface StatusFlags extends StackFlags {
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

export async function statusCommand(flags: StatusFlags): Promise<number> {
  const { store, members, records } = await openFleet(flags);
  const [now, clusters] = [Date.now(), statusRows(members)];
  const { items = [], failure } = await readControls(store);
  if (failure !== undefined) complain(`the stops cannot be read, so every repair is held: ${failure}`);
  const stops = items.filter((control) => control.action === "stop" && isInForce(control, now));

  if (flags.output === "json")
    printJson({ version: 1, now: timestamp(now), clusters, stops: stops.map(outlineControl) });
  else {
    const notes = clusters.flatMap(({ cluster, notes: own }) =>
      [
        ...own.slice(0, MOST_NOTES),
        ...(own.length > MOST_NOTES ? [`and ${own.length - MOST_NOTES} more; see -o json`] : []),
      ].map((note) => plain(`${cluster}: ${note}`)),
    );
    const remarks = [...stops.map(renderStop), ...notes];
    print([
      ...renderTable(
        STATUS_HEAD,
        clusters.map((row) => renderRow(row, now)),
      ),
      ...(remarks.length > 0 ? ["", ...remarks] : []),
    ]);
  }
  if (flags.html !== undefined) {
    const from = now - 24 * HOUR;
    // What was going on in a cluster when it left the fleet never ends.
    const present = new Set(members.map(({ cluster }) => cluster));
    const active = records.filter(
      ({ cluster, state }) => (present.has(cluster) && state.episodes?.length) || (state.recordedAt ?? 0) >= from,
    );
    const repairs = (await readHistory(store, active, from)).filter(({ type }) => type === "repair");
    await writeFile(
      flags.html,
      statusPage({ title: stackName(flags), now, clusters, stops: stops.map(renderStop), repairs }),
    );
    complain(`wrote ${flags.html}`);
  }
  return failure === undefined ? EXIT.ok : EXIT.failed;
}
