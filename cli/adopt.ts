// Adopting pauses Cluster API's controller, so everything must first show that we will take over.
import type { KubeApi } from "../shared/kubernetes/api.ts";
import { assessMachineChecks, type MachineAssessment } from "../shared/checks/machine-health-check/assess.ts";
import { adoptions } from "../shared/checks/machine-health-check/hand-over.ts";
import { type Control, coversCluster, isInForce } from "../shared/snapshot/controls.ts";
import type { KubeObject } from "../shared/objects/metadata.ts";
import { span } from "../shared/values/time.ts";
import { diagnosisSchema } from "../shared/operations/doctor/diagnosis.ts";
import { readClusterApi } from "../shared/read/cluster-api.ts";
import { type Member, unseenAfter } from "../shared/store/roster.ts";
import { renderStop } from "./controls.ts";
import { type DeployedFleet, openFleet } from "./deployed-fleet.ts";
import { ownCluster, workloadIn } from "./destinations.ts";
import { finishHandOver, type HandOverFlags, wantedAmong } from "./hand-over.ts";
import { eachCluster } from "./progress.ts";
import type { StackFlags } from "./stack.ts";
import { UsageError } from "./terminal.ts";

function passFault({ cluster, state }: Member, sweep: number): string | undefined {
  const { goodAt, failure } = state ?? {};
  if (failure !== undefined) return `the last pass over ${cluster} failed: ${failure}`;
  if (goodAt === undefined || Date.now() - goodAt > unseenAfter(sweep))
    return `${cluster} has had no good pass in the last ${span(unseenAfter(sweep))}`;
  return undefined;
}

/** A pass that only observes these checks has not tried the rights to write, so the function is asked about them. */
async function clusterFault(member: Member, { ask, sweep }: DeployedFleet): Promise<string | undefined> {
  const [{ cluster, state }, unseen] = [member, passFault(member, sweep)];
  if (unseen) return unseen;
  if (state?.summary?.mode !== "enforce")
    return `${cluster} is in observe mode; set mode: enforce, deploy, and wait for a pass`;
  const { mode, findings } = await ask({ version: 1, ask: "doctor", cluster }, diagnosisSchema);
  if (mode !== "enforce") return `${cluster} has just been deployed in observe mode`;
  const fault = findings.find((finding) => finding.state === "failed");
  return fault && `doctor finds a fault in ${fault.hop}: ${fault.message}; ${fault.fix}`;
}

function checkFault({ metadata }: KubeObject, { cluster, state }: Member, controls: Control[]): string | undefined {
  if (!state?.summary?.checks.some(({ uid }) => uid === metadata.uid))
    return `the last pass over ${cluster} did not see it; wait for a sweep, or check that the kubeconfig is its management cluster's`;
  const stop = controls.find((control) => {
    const { action, scope } = control;
    const isOnCheck = scope.node === undefined && (scope.check ?? metadata.name) === metadata.name;
    return action === "stop" && isOnCheck && isInForce(control, Date.now()) && coversCluster(scope, cluster);
  });
  return stop && renderStop(stop);
}

async function assessmentsOf(api: KubeApi, { cluster }: Member): Promise<MachineAssessment[]> {
  const workload = workloadIn(cluster);
  const state = workload && (await readClusterApi(api, workload, []));
  if (!state)
    throw new UsageError(
      `the kubeconfig's cluster does not manage ${cluster}; pass its management cluster's --context`,
    );
  return assessMachineChecks(state, { ...state, nodes: undefined, deletedNodes: new Set(), now: Date.now() });
}

export async function adoptCommand(
  cluster: string,
  names: string[],
  flags: HandOverFlags & StackFlags,
): Promise<number> {
  const fleet = await openFleet(flags);
  const workloads = fleet.family(cluster).filter((member) => workloadIn(member.cluster));
  // Workload clusters are found by a pass, so without a good one "nothing to adopt" may be untrue.
  const unseen = workloads.length === 0 ? passFault(fleet.find(cluster), fleet.sweep) : undefined;
  if (unseen) throw new Error(`nothing is adopted: ${unseen}`);
  const [api, controls] = await Promise.all([ownCluster(flags)().open(), fleet.store.controls()]);
  const clusters = await eachCluster(workloads, async (member) => ({
    member,
    all: await assessmentsOf(api, member),
    fault: await clusterFault(member, fleet),
  }));
  const isWanted = wantedAmong(
    clusters.flatMap(({ all }) => all.map(({ check }) => check)),
    names,
  );
  const handOvers = clusters.flatMap(({ member, all, fault }) =>
    adoptions(
      all,
      all.filter(({ check }) => isWanted(check)),
      (check) => fault ?? checkFault(check, member, controls),
    ),
  );
  return finishHandOver(api, handOvers, "adopted", flags);
}
