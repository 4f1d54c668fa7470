// Walks the way that a pass takes, and names each hop that fails with its fix.
import { AWAITING_ENFORCER, isAwaitingEnforcer } from "../../checks/machine-health-check/hand-over.ts";
import { isHandedOver } from "../../checks/machine-health-check/judge.ts";
import { machineCheckSettings } from "../../checks/machine-health-check/settings.ts";
import { nodeCheckSettings } from "../../checks/node-health-check/settings.ts";
import type { FleetCluster, Mode } from "../../fleet/fleet.ts";
import { findCluster, type FoundCluster } from "../../fleet/lookup.ts";
import type { KubeApi } from "../../kubernetes/api.ts";
import { hasHttpStatus } from "../../kubernetes/errors.ts";
import {
  DISCOVERY_RIGHTS,
  machineCheckRights,
  NODE_RIGHTS,
  nodeCheckRights,
  OPENSHIFT_RIGHTS,
} from "../../manifests/rights.ts";
import { controlPlaneRefOf, V1BETA1, V1BETA2 } from "../../objects/cluster-api.ts";
import { OPERATOR_LEASE } from "../../objects/lease.ts";
import type { MachineHealthCheck } from "../../objects/machine-health-check.ts";
import { describeObject, pathOf } from "../../objects/metadata.ts";
import { NODE_HEALTH_CHECK } from "../../objects/node-health-check.ts";
import {
  connectToWorkload,
  discoverWorkloads,
  readClusterApi,
  whyAnotherCluster,
  type Workload,
} from "../../read/cluster-api.ts";
import { readMedik8s } from "../../read/medik8s.ts";
import { destinationOf, type FleetAccess, memberOf } from "../../read/members.ts";
import { readNodes } from "../../read/nodes.ts";
import { type Destination, isWatchedIn } from "../../read/snapshot.ts";
import { type ClusterApiState, isInitialized, type ListedCluster, type Medik8sState } from "../../snapshot/snapshot.ts";
import { messageOf, someOf } from "../../values/text.ts";
import { checkConnection } from "./connection.ts";
import { type Diagnosis, failed, hasFailed, type HopResult, ok, warning } from "./diagnosis.ts";
import { type AwsCaller, checkPolicies } from "./policies.ts";
import { checkRemediators, checkRights } from "./rights.ts";
import { onOpenShift, type Suggested, suggestedFor } from "./suggested.ts";

import { checkAuthenticationMode, entryFixes, type Fixes, KUBECONFIG_FIXES, secretFixes } from "./way-in.ts";

function checkOperator({ operatorLeases: { items, failure } }: Medik8sState, mode: Mode): HopResult[] {
  const namespace = items?.[0]?.metadata.namespace;
  if (!items)
    return [
      warning(
        "rival",
        `cannot tell whether the medik8s operator runs, so NodeHealthChecks are only observed: ${failure}`,
        "fix that, and run doctor again",
      ),
    ];
  if (!namespace) return [ok("rival", "the medik8s operator is not installed")];
  const message = "the medik8s operator's leader Lease exists, so NodeHealthChecks are only observed";
  const fix = `uninstall the operator, then run: kubectl delete lease -n ${namespace} ${OPERATOR_LEASE}`;
  return [mode === "enforce" ? warning("rival", message, fix) : ok("rival", message)];
}

function checkAdoption(check: MachineHealthCheck, mode: Mode, suggested: Suggested): HopResult {
  const name = describeObject(check);
  if (mode === "enforce" && isAwaitingEnforcer(check))
    return warning(
      "rival",
      `${name} ${AWAITING_ENFORCER}`,
      "deploy a stack that enforces this cluster, and wait for a sweep",
    );
  if (isHandedOver(check))
    return mode === "enforce"
      ? ok("rival", `${name} is adopted`)
      : failed(
          "rival",
          `${name} is adopted, but its cluster is in observe mode, so nobody repairs its Machines`,
          `set mode: enforce, or run ${suggested.handOver("hand-back", check.metadata.name)}`,
        );
  const message = `${name} is still run by Cluster API; fleet-medic only observes it`;
  return mode === "enforce"
    ? warning("rival", message, `run ${suggested.handOver("adopt", check.metadata.name)}`)
    : ok("rival", message);
}

/** Another stack may enforce it, so this is no failure. */
const adoptedButUnwatched = (cluster: ListedCluster): HopResult =>
  warning(
    "rival",
    `Cluster ${pathOf(cluster)} has adopted checks (${someOf(cluster.adopted)}) but is not in this fleet, so nobody repairs its Machines unless another stack does`,
    `list ${cluster.namespace} under the cluster's namespaces in fleet.yaml and enforce it, or hand the checks back`,
  );

const isOpenShift = async (api: KubeApi): Promise<boolean> => Boolean(await api.served("config.openshift.io/v1"));

/** What is read of the cluster that has the Nodes. */
async function* checkNodeAccess(api: KubeApi, mode: Mode, suggested: Suggested): AsyncGenerator<HopResult> {
  if (!(await api.served(NODE_HEALTH_CHECK.apiVersion)))
    return yield* await checkRights(api, NODE_RIGHTS, "Nodes", suggested.reconnect());
  yield* await checkRights(
    api,
    [...NODE_RIGHTS, ...nodeCheckRights(mode)],
    `Nodes and NodeHealthChecks in ${mode} mode`,
    suggested.reconnect(),
  );
  if (await isOpenShift(api)) yield* await checkRights(api, OPENSHIFT_RIGHTS, "OpenShift", suggested.reconnect());
  const state = await readMedik8s(api, []);
  if (!state) {
    yield warning(
      "CRDs",
      "the CRD is served, but there is no NodeHealthCheck",
      "create one, if this cluster should have any",
    );
    return;
  }
  yield* await checkRemediators(
    api,
    state.checks.flatMap((check) => nodeCheckSettings(check).steps.map(({ template }) => template)),
    mode,
    suggested,
  );
  yield* checkOperator(state, mode);
}

/** What is read of a workload cluster in its management cluster. */
async function* checkMachineAccess(
  api: KubeApi,
  workload: Workload,
  mode: Mode,
  suggested: Suggested,
  readsSecret: boolean,
  onInitialized: (state: ClusterApiState) => void,
): AsyncGenerator<HopResult> {
  const { namespace } = workload;
  const fix = `${suggested.reconnect()}, which grants it in each namespace that fleet.yaml lists`;
  yield* await checkRights(
    api,
    [...DISCOVERY_RIGHTS, ...machineCheckRights(mode, namespace, readsSecret)],
    `MachineHealthChecks in ${mode} mode`,
    fix,
  );
  const state = await readClusterApi(api, workload, []);
  if (!state) {
    yield failed("way in", `Cluster ${pathOf(workload)} does not exist`, "check the name");
    return;
  }
  const { cluster, controlPlane, checks } = state;
  if (controlPlane && "failure" in controlPlane)
    yield warning(
      "CRDs",
      `${controlPlane.kind} ${controlPlane.name} cannot be read, so repairs will not wait for its upgrades: ${controlPlane.failure}`,
      `check the object, and the right to get it in ${controlPlaneRefOf(cluster)?.group}`,
    );
  yield* await checkRemediators(
    api,
    checks.flatMap((check) => machineCheckSettings(check).template ?? []),
    mode,
    suggested,
    namespace,
  );
  yield* checks.map((check) => checkAdoption(check, mode, suggested));
  if (checks.length === 0)
    yield warning("CRDs", "no MachineHealthCheck names this Cluster", "create one, if it should have any");
  if (isInitialized(state)) onInitialized(state);
  else
    yield warning(
      "way in",
      "the Cluster is not initialized, so its own API server was not tried",
      "run doctor again once it is",
    );
}

async function* checkSameCluster(api: KubeApi, state: ClusterApiState): AsyncGenerator<HopResult> {
  const mismatch = whyAnotherCluster(state, (await readNodes(api, [], [])).nodes ?? []);
  if (mismatch) yield failed("way in", mismatch, "correct its entry under workloadClusters in fleet.yaml");
}

async function* checkServedKinds(
  api: KubeApi,
  mode: Mode,
  suggested: Suggested,
  destination: Destination,
  onDiscovered: (workloads: Workload[]) => void,
): AsyncGenerator<HopResult> {
  const [clusterApi, medik8s] = [await api.served(V1BETA2, V1BETA1), await api.served(NODE_HEALTH_CHECK.apiVersion)];
  if (clusterApi ?? medik8s) yield ok("CRDs", `serves ${[clusterApi, medik8s].filter(Boolean).join(" and ")}`);
  else if (destination.policies?.length) yield ok("CRDs", "none needed, since the cluster uses policies");
  else
    yield failed(
      "CRDs",
      "serves neither MachineHealthChecks nor NodeHealthChecks",
      "for EC2 nodes, give the cluster policies in fleet.yaml and run doctor with its name. For NodeHealthChecks, apply the package's infra/node-health-check-crd.yaml. For Cluster API, connect the management cluster",
    );
  if (clusterApi) {
    const findings = await checkRights(api, DISCOVERY_RIGHTS, "finding workload clusters", suggested.reconnect());
    yield* findings;
    const clusters = hasFailed(findings) ? [] : await discoverWorkloads(api, undefined, []);
    onDiscovered(clusters);
    yield* clusters
      .filter((each) => each.adopted.length > 0 && !isWatchedIn(destination, each))
      .map(adoptedButUnwatched);
  }
  yield* checkNodeAccess(api, mode, suggested);
}

async function collected(steps: AsyncGenerator<HopResult>): Promise<HopResult[]> {
  const findings: HopResult[] = [];
  try {
    for await (const finding of steps) findings.push(finding);
  } catch (error) {
    // A right that is already named as missing explains it.
    if (!hasHttpStatus(error, 403) || !hasFailed(findings))
      findings.push(failed("rights", messageOf(error), "fix that, and run doctor again"));
  }
  return findings;
}

/** Runs checks with the commands that fit this server. */
function checkedOn(
  api: KubeApi,
  suggested: Suggested,
  check: (fitting: Suggested) => AsyncGenerator<HopResult>,
): Promise<HopResult[]> {
  async function* steps(): AsyncGenerator<HopResult> {
    yield* check((await isOpenShift(api)) ? onOpenShift(suggested) : suggested);
  }
  return collected(steps());
}

/** Only reads, and asks the server what it would allow. */
export async function diagnose(
  destination: Destination,
  mode: Mode,
  caller: AwsCaller = {},
  suggested: Suggested = suggestedFor(),
  /** Absent if the cluster is reached with a person's kubeconfig. */
  inFleet?: FoundCluster & Pick<FleetAccess, "authenticationModeOf">,
): Promise<Diagnosis> {
  const { name, workload, openWorkload, policies = [] } = destination;
  const { entry, ownEntry, authenticationModeOf } = inFleet ?? {};
  const connect = async (open: () => Promise<KubeApi>, way: FleetCluster | undefined, fixes: Fixes) => {
    const connection = await checkConnection(open, fixes);
    connection.findings.push(...(await checkAuthenticationMode(way, connection.findings, authenticationModeOf)));
    return connection;
  };
  const { api, findings } = await connect(
    () => destination.open(),
    entry,
    entry ? entryFixes(entry, suggested) : KUBECONFIG_FIXES,
  );
  const diagnosis: Diagnosis = { cluster: name, mode, findings, workloads: [] };
  if (!workload) {
    const note = (found: Workload[]): void =>
      void (diagnosis.workloads = found.map((each) => `${name}/${pathOf(each)}`));
    if (api)
      findings.push(
        ...(await checkedOn(api, suggested, (fitting) => checkServedKinds(api, mode, fitting, destination, note))),
      );
    if (api && policies.length > 0)
      findings.push(
        ...(await checkedOn(api, suggested, (fitting) => checkPolicies(api, destination, mode, caller, fitting))),
      );
    return diagnosis;
  }

  let state: ClusterApiState | undefined;
  if (api)
    findings.push(
      ...(await checkedOn(api, suggested, (fitting) =>
        checkMachineAccess(api, workload, mode, fitting, !openWorkload, (read) => (state = read)),
      )),
    );
  for (const finding of findings) finding.server = "management";
  if (!api || !state) return diagnosis;
  const inWorkload = suggested.inWorkload(Boolean(ownEntry));
  const own = await connect(
    openWorkload ?? (() => connectToWorkload(api, workload)),
    ownEntry,
    ownEntry ? entryFixes(ownEntry, inWorkload) : secretFixes(workload, entry),
  );
  findings.push(...own.findings);
  const ownApi = own.api;
  if (!ownApi) return diagnosis;
  findings.push(...(await checkedOn(ownApi, inWorkload, (fitting) => checkNodeAccess(ownApi, mode, fitting))));
  if (ownEntry && !hasFailed(findings)) findings.push(...(await collected(checkSameCluster(ownApi, state))));
  return diagnosis;
}

export async function diagnoseMember(
  cluster: string,
  { fleet, open, stack, fleetFile, authenticationModeOf }: FleetAccess,
  caller: AwsCaller,
): Promise<Diagnosis> {
  const member = memberOf(fleet, cluster);
  const suggested = suggestedFor(cluster, stack, fleetFile);
  const diagnosis = await diagnose(destinationOf(member, open), member.mode, caller, suggested, {
    ...member,
    authenticationModeOf,
  });
  return { ...diagnosis, workloads: diagnosis.workloads.filter((name) => findCluster(fleet, name)) };
}
