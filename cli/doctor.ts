import type { Mode } from "../shared/fleet/fleet.ts";
import { messageOf } from "../shared/values/text.ts";
import {
  type Diagnosis,
  diagnosisSchema,
  failed,
  type Finding,
  hasFailed,
} from "../shared/operations/doctor/diagnosis.ts";
import { diagnose } from "../shared/operations/doctor/doctor.ts";
import { type ClusterFlags, ownCluster, workloadIn } from "./destinations.ts";
import { eachCluster } from "./progress.ts";
import type { StackFlags } from "./stack.ts";
import { colour, count, EXIT, plain, print, printJson, UsageError } from "./terminal.ts";

export interface DoctorFlags extends ClusterFlags, StackFlags {
  remote?: boolean;
  fleet: string;
  mode?: Mode;
}

interface Practice {
  names: string[];
  examine(this: void, cluster: string): Promise<Diagnosis>;
}

function withKubeconfig(flags: DoctorFlags): Practice {
  const root = ownCluster(flags)();
  // A context's name may have slashes of its own.
  const destinationOf = (name: string) => ({ ...root, name, workload: workloadIn(name.slice(root.name.length)) });
  return { names: [root.name], examine: (name) => diagnose(destinationOf(name), flags.mode ?? "observe") };
}

async function fromHere(cluster: string, { fleet: file, region }: DoctorFlags): Promise<Practice> {
  const { reachOf } = await import("./fleet-reach.ts");
  const { diagnoseMember } = await import("../shared/operations/inspect.ts");
  const reach = await reachOf(file, cluster, region);
  return { names: [cluster], examine: (name) => diagnoseMember(name, reach) };
}

async function fromFunction(cluster: string | undefined, flags: DoctorFlags): Promise<Practice> {
  const { openFleet } = await import("./deployed-fleet.ts");
  const { members, ask, find } = await openFleet(flags);
  const names =
    cluster === undefined ? members.map((member) => member.cluster).filter((name) => !name.includes("/")) : [cluster];
  if (cluster !== undefined) find(cluster.split("/")[0] ?? "");
  const examine = (name: string): Promise<Diagnosis> =>
    ask({ version: 1, ask: "doctor", cluster: name }, diagnosisSchema).catch((error: unknown) => {
      const findings = [
        failed("way in", `the inspect function: ${messageOf(error)}`, "check your right to invoke it, and its log"),
      ];
      return { cluster: name, mode: "observe", findings, workloads: [] };
    });
  return { names, examine };
}

function renderFinding({ hop, server, state, message, fix }: Finding): string[] {
  const mark = { ok: colour.green("✓"), warning: colour.yellow("!"), failed: colour.red("✗") }[state];
  const title = `  ${mark} ${server ? `${server} ` : ""}${hop}${message && `: ${plain(message)}`}`;
  return fix ? [title, `      fix: ${plain(fix)}`] : [title];
}

export async function doctorCommand(cluster: string | undefined, flags: DoctorFlags): Promise<number> {
  if (cluster !== undefined && (flags.kubeconfig ?? flags.context ?? flags.mode) !== undefined)
    throw new UsageError("a named cluster is reached as fleet.yaml says; leave the name out to use a kubeconfig");
  const { names, examine } = flags.remote
    ? await fromFunction(cluster, flags)
    : cluster === undefined
      ? withKubeconfig(flags)
      : await fromHere(cluster, flags);
  const named = await eachCluster(names, examine);
  const clusters = [
    ...named,
    ...(await eachCluster(
      named.flatMap(({ workloads }) => workloads),
      examine,
    )),
  ];
  const ill = clusters.filter(({ findings }) => hasFailed(findings)).length;

  if (flags.output === "json") printJson({ version: 1, clusters });
  else
    print([
      ...clusters.flatMap(({ cluster: name, mode, findings }) => [
        colour.bold(`Cluster ${plain(name)}, to ${mode}`),
        ...findings.flatMap(renderFinding),
        "",
      ]),
      `${count(clusters.length, "cluster")}: ${ill > 0 ? `${ill} cannot be served` : "all can be served"}.`,
    ]);
  return ill > 0 ? EXIT.failed : EXIT.ok;
}
