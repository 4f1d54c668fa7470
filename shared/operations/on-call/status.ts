// One row for each cluster. `status -o json` prints these.
import { inByteOrder } from "../../objects/metadata.ts";
import type { Summary } from "../../reports/summary.ts";
import type { Control } from "../../snapshot/controls.ts";
import { readControls } from "../../store/stops-and-budgets.ts";
import type { Member } from "../../store/roster.ts";
import { someOf } from "../../values/text.ts";
import { timestamp } from "../../values/time.ts";
import type { DeployedFleet } from "../deployed-fleet.ts";
import { stopsInForce } from "./controls.ts";

/** Worst first. */
const STATES = ["unseen", "failing", "attention", "held", "repairing", "pending", "new", "ok"] as const;

export interface StatusRow extends Partial<Summary["counts"]> {
  cluster: string;
  state: (typeof STATES)[number];
  mode?: string | undefined;
  lastGoodPass?: string | undefined;
  nextWakeUp?: string | undefined;
  /** What is wrong, in words. */
  notes: string[];
  zones: Summary["zones"];
}

const at = (time: number | undefined): string | undefined => (time === undefined ? undefined : timestamp(time));

function rowOf({ cluster, state, isUnseen }: Member): StatusRow {
  const { summary, failure, goodAt, wakeUp, episodes = [] } = state ?? {};
  const calls = episodes.filter(({ type, isGivenUp }) => type === "invalid" || type === "attention" || isGivenUp);
  // No column counts these: they are not pending, and nobody has been asked to repair them.
  const observed = summary?.faults.filter(({ repair, enforced }) => repair === "starting" && !enforced) ?? [];
  const is: Record<StatusRow["state"], unknown> = {
    unseen: isUnseen,
    failing: failure,
    attention: calls.length,
    held: summary?.counts.held,
    repairing: summary?.counts.repairing,
    pending: summary && summary.counts.pending + summary.counts.unhealthy,
    new: !summary,
    ok: true,
  };
  return {
    cluster,
    state: STATES.find((each) => is[each]) ?? "ok",
    mode: summary?.mode,
    lastGoodPass: at(goodAt),
    ...summary?.counts,
    nextWakeUp: at(wakeUp?.at),
    notes: [
      ...(failure === undefined ? [] : [failure]),
      ...calls.map(({ check, target, isGivenUp, reason }) =>
        isGivenUp ? `the repair of ${target} is given up` : `${check}: ${reason}`,
      ),
      ...(observed.length > 0 ? [`would repair ${someOf(observed.map(({ kind, name }) => `${kind} ${name}`))}`] : []),
    ],
    zones: summary?.zones ?? [],
  };
}

export const statusRows = (members: Member[]): StatusRow[] =>
  members
    .map(rowOf)
    .sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || inByteOrder(a.cluster, b.cluster));

/** `failure` says why the stops cannot be read. */
export async function statusOf({
  store,
  members,
}: DeployedFleet): Promise<{ clusters: StatusRow[]; stops: Control[]; failure?: string }> {
  const { items = [], failure } = await readControls(store);
  return { clusters: statusRows(members), stops: stopsInForce(items), failure };
}
