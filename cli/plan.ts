import type { Problem } from "../shared/parsing/parse.ts";
import { type ClusterOutline, outlineSnapshot } from "../shared/reports/outline.ts";
import type { Snapshot } from "../shared/snapshot/snapshot.ts";
import { withOneEnforcer } from "../shared/store/enforcer.ts";
import { MemoryStore } from "../shared/store/memory-store.ts";
import { recall } from "../shared/store/recall.ts";
import { MINUTE, timestamp } from "../shared/values/time.ts";
import { type ClusterFlags, ownCluster, readEach } from "./destinations.ts";
import { lengthOf, momentOf } from "./flags.ts";
import { renderCluster, renderProblem, renderTotals } from "./render.ts";
import { type FleetFlags, surroundingsOf } from "./surroundings.ts";
import { complain, EXIT, print, printJson } from "./terminal.ts";

export interface PlanFlags extends ClusterFlags, FleetFlags {
  filename?: string[];
  now?: string;
  for?: string;
}

type Outliner = (snapshot: Snapshot) => Promise<ClusterOutline>;

interface Findings {
  clusters: ClusterOutline[];
  /** Faults of single objects in the files. */
  problems: Problem[];
  unreadable: string[];
}

/** Plans with what the store knows, and writes nothing to it. */
async function outliner(flags: PlanFlags, now: number): Promise<Outliner> {
  const until = flags.for === undefined ? undefined : now + lengthOf("--for", flags.for);
  const { store, settingsFor } = await surroundingsOf(flags, "enforce");
  return async (read) => {
    const { snapshot, memory } = await recall(read, store);
    return outlineSnapshot(snapshot, memory, settingsFor(snapshot.name), now, until);
  };
}

/** The files know a workload cluster as "namespace/name", and nothing of the fleet's name for it. */
function inFleet(snapshot: Snapshot, cluster: string | undefined): Snapshot {
  if (cluster === undefined) return snapshot;
  return { ...snapshot, name: snapshot.clusterApi ? `${cluster.split("/")[0]}/${snapshot.name}` : cluster };
}

async function fromFiles(paths: string[], flags: PlanFlags, outline: Outliner): Promise<Findings> {
  const { readSnapshots } = await import("../shared/files/read-snapshots.ts");
  const { snapshots, problems, errors } = await readSnapshots(paths, flags.namespace);
  const clusters = await Promise.all(snapshots.map((snapshot) => outline(inFleet(snapshot, flags.cluster))));
  return { clusters, problems, unreadable: errors.map(({ message }) => message) };
}

function fromCluster(flags: PlanFlags, outline: Outliner): Promise<ClusterOutline[]> {
  const store = new MemoryStore();
  return readEach(
    ownCluster(flags)(),
    async (snapshot) => outline(await withOneEnforcer(snapshot, store, { mode: "enforce", sweep: MINUTE }, Date.now())),
    (name, why) => ({ name, failure: `cannot be read, so nothing is judged: ${why}`, checks: [], problems: [] }),
  );
}

export async function planCommand(flags: PlanFlags): Promise<number> {
  const now = flags.now === undefined ? Date.now() : momentOf("--now", flags.now);
  const outline = await outliner(flags, now);
  const { clusters, problems, unreadable }: Findings = flags.filename
    ? await fromFiles(flags.filename, flags, outline)
    : { clusters: await fromCluster(flags, outline), problems: [], unreadable: [] };

  unreadable.forEach(complain);
  if (flags.output === "json") printJson({ version: 1, now: timestamp(now), clusters, problems, unreadable });
  else if (clusters.length + problems.length > 0)
    print([
      ...problems.map(renderProblem),
      ...clusters.flatMap((cluster) => renderCluster(cluster, now)),
      clusters.length > 0 ? renderTotals(clusters) : "Nothing to plan.",
    ]);

  if (unreadable.length > 0) return EXIT.usage;
  const hasError = (list: Problem[]): boolean => list.some(({ severity }) => severity === "error");
  const isFaulty = ({ failure, checks, problems: own }: ClusterOutline): boolean =>
    failure !== undefined || hasError(own) || checks.some(({ standing }) => standing.state === "invalid");
  return hasError(problems) || clusters.some(isFaulty) ? EXIT.failed : EXIT.ok;
}
