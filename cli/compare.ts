import { messageOf } from "../shared/values/text.ts";
import { recall } from "../shared/store/recall.ts";
import { compare, type Comparison, comparisonSchema } from "../shared/reports/compare.ts";
import { plan } from "../shared/planner/plan.ts";
import { type ClusterFlags, ownCluster, readEach } from "./destinations.ts";
import { eachCluster } from "./progress.ts";
import type { StackFlags } from "./stack.ts";
import { surroundingsOf } from "./surroundings.ts";
import { colour, count, EXIT, plain, print, printJson, UsageError } from "./terminal.ts";

export interface CompareFlags extends ClusterFlags, StackFlags {
  fleet?: string;
}

const unread = (cluster: string, failure: string): Comparison => ({ cluster, failure, checks: [] });

async function withKubeconfig(flags: CompareFlags): Promise<Comparison[]> {
  const now = Date.now();
  const { store, settingsFor } = await surroundingsOf(
    { brakes: true, fleet: flags.fleet, cluster: flags.cluster },
    "observe",
  );
  return readEach(
    ownCluster(flags)(),
    async (read) => {
      const { snapshot, memory } = await recall(read, store);
      return compare(snapshot, plan(snapshot, memory, settingsFor(snapshot.name), now));
    },
    unread,
  );
}

async function fromFunction(name: string, flags: CompareFlags): Promise<Comparison[]> {
  if ((flags.kubeconfig ?? flags.context ?? flags.namespace ?? flags.fleet ?? flags.cluster) !== undefined)
    throw new UsageError("a named cluster is read by the deployed stack; leave the name out to use a kubeconfig");
  const { family, ask } = await (await import("./deployed-fleet.ts")).openFleet(flags);
  return eachCluster(family(name), ({ cluster }) =>
    ask({ version: 1, ask: "compare", cluster }, comparisonSchema).catch((error: unknown) =>
      unread(cluster, messageOf(error)),
    ),
  );
}

function renderCheck({ check, skipped, agreed, differences, wouldHold }: Comparison["checks"][number]): string[] {
  if (skipped) return [`  ${plain(`${check}: not compared; ${skipped}`)}`];
  return [
    `  ${plain(check)}: ${agreed} agree, ${differences.length} differ`,
    ...differences.flatMap(({ target, ours, theirs, evidence }) => [
      `    ${colour.red("≠")} ${plain(`${target}: we say ${ours}; upstream has ${theirs === "no verdict" ? theirs : `it ${theirs}`}`)}`,
      ...evidence.map((line) => `        ${plain(line)}`),
    ]),
    ...wouldHold.flatMap(({ target, isRunning, holds }) => [
      `    ${colour.magenta("‖")} ${plain(target)}: ${isRunning ? "upstream is repairing it, and we would have held" : "we would hold its repair"}`,
      ...holds.map(({ name, why }) => `        ${plain(`${name}: ${why}`)}`),
    ]),
  ];
}

export async function compareCommand(cluster: string | undefined, flags: CompareFlags): Promise<number> {
  const clusters = cluster === undefined ? await withKubeconfig(flags) : await fromFunction(cluster, flags);
  const checks = clusters.flatMap((each) => each.checks).filter(({ skipped }) => !skipped);
  const [differing, held] = [
    checks.flatMap(({ differences }) => differences),
    checks.flatMap(({ wouldHold }) => wouldHold),
  ];

  if (flags.output === "json") printJson({ version: 1, clusters });
  else
    print([
      ...clusters
        .filter(({ failure, checks: own }) => failure !== undefined || own.length > 0)
        .flatMap(({ cluster: name, failure, checks: own }) => [
          colour.bold(`Cluster ${plain(name)}`),
          ...(failure === undefined ? own.flatMap(renderCheck) : [`  ${colour.red("error:")} ${plain(failure)}`]),
          "",
        ]),
      `${count(checks.length, "check")} compared: ${count(differing.length, "difference")}, ${count(held.length, "repair")} that we would hold.`,
    ]);
  return differing.length > 0 || clusters.some(({ failure }) => failure !== undefined) ? EXIT.failed : EXIT.ok;
}
