// Walks the way that a pass takes, and names each hop that fails with its fix.
import { isHandedOver } from "../../checks/machine-health-check/judge.ts";
import { machineCheckSettings } from "../../checks/machine-health-check/settings.ts";
import { nodeCheckSettings } from "../../checks/node-health-check/settings.ts";
import type { Mode } from "../../fleet/fleet.ts";
import { findCluster } from "../../fleet/lookup.ts";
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
import { connectToWorkload, discoverWorkloads, readClusterApi, type Workload } from "../../read/cluster-api.ts";
import { readMedik8s } from "../../read/medik8s.ts";
import { destinationOf, type FleetAccess, memberOf } from "../../read/members.ts";
import type { Destination } from "../../read/snapshot.ts";
import { isInitialized, type Medik8sState } from "../../snapshot/snapshot.ts";
import { messageOf } from "../../values/text.ts";
import { checkConnection } from "./connection.ts";
import { type Diagnosis, failed, hasFailed, type HopResult, ok, warning } from "./diagnosis.ts";
import { type AwsCaller, checkPolicies } from "./policies.ts";
import { checkRemediators, checkRights, RECONNECT } from "./rights.ts";

const ENTRY_FIXES = {
  wayIn: 'check the entry in fleet.yaml and the IAM role; "fleet-medic connect CLUSTER --store" stores a kubeconfig',
  credentials:
    'store a new kubeconfig with "fleet-medic connect CLUSTER --store"; on EKS, add an access entry for the role',
};

function checkOperator({ operatorLeases: { items, failure } }: Medik8sState, mode: Mode): HopResult[] {
  const namespace = items?.[0]?.metadata.namespace;
  if (!items)
    return [
      warning(
        "rival",
        `the medik8s operator cannot be ruled out, so NodeHealthChecks are only observed: ${failure}`,
        "mend that, and run doctor again",
      ),
    ];
  if (!namespace) return [ok("rival", "the medik8s operator is not installed")];
  const message = "the medik8s operator's leader Lease exists, so NodeHealthChecks are only observed";
  const fix = `uninstall the operator, then run: kubectl delete lease -n ${namespace} ${OPERATOR_LEASE}`;
  return [mode === "enforce" ? warning("rival", message, fix) : ok("rival", message)];
}

function checkAdoption(check: MachineHealthCheck, mode: Mode): HopResult {
  const name = describeObject(check);
  if (isHandedOver(check))
    return mode === "enforce"
      ? ok("rival", `${name} is adopted`)
      : failed(
          "rival",
          `${name} is adopted, but its cluster only observes, so nobody repairs`,
          'set mode: enforce, or run "fleet-medic release"',
        );
  const message = `${name} is Cluster API's, and only observed`;
  return mode === "enforce" ? warning("rival", message, 'run "fleet-medic adopt"') : ok("rival", message);
}

/** What is read of the cluster that has the Nodes. */
async function* checkNodeAccess(api: KubeApi, mode: Mode): AsyncGenerator<HopResult> {
  if (!(await api.served(NODE_HEALTH_CHECK.apiVersion)))
    return yield* await checkRights(api, NODE_RIGHTS, "Nodes", RECONNECT);
  yield* await checkRights(
    api,
    [...NODE_RIGHTS, ...nodeCheckRights(mode)],
    `Nodes and NodeHealthChecks, to ${mode}`,
    RECONNECT,
  );
  if (await api.served("config.openshift.io/v1"))
    yield* await checkRights(api, OPENSHIFT_RIGHTS, "OpenShift", `${RECONNECT}, with --openshift`);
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
  );
  yield* checkOperator(state, mode);
}

/** What is read of a workload cluster in its management cluster. */
async function* checkMachineAccess(
  api: KubeApi,
  workload: Workload,
  mode: Mode,
  onInitialized: () => void,
): AsyncGenerator<HopResult> {
  const { namespace } = workload;
  const fix = `list ${namespace} under the cluster's namespaces in fleet.yaml, and ${RECONNECT}`;
  yield* await checkRights(
    api,
    [...DISCOVERY_RIGHTS, ...machineCheckRights(mode, namespace)],
    `MachineHealthChecks, to ${mode}`,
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
      `${controlPlane.kind} ${controlPlane.name} cannot be read, so an upgrade holds nothing: ${controlPlane.failure}`,
      `check the object, and the right to get it in ${controlPlaneRefOf(cluster)?.group}`,
    );
  yield* await checkRemediators(
    api,
    checks.flatMap((check) => machineCheckSettings(check).template ?? []),
    mode,
    namespace,
  );
  yield* checks.map((check) => checkAdoption(check, mode));
  if (checks.length === 0)
    yield warning("CRDs", "no MachineHealthCheck names this Cluster", "create one, if it should have any");
  if (isInitialized(state)) onInitialized();
  else
    yield warning(
      "way in",
      "the Cluster is not initialized, so its own API server was not tried",
      "run doctor again once it is",
    );
}

async function* checkServedKinds(
  api: KubeApi,
  mode: Mode,
  hasPolicies: boolean,
  onDiscovered: (workloads: Workload[]) => void,
): AsyncGenerator<HopResult> {
  const [clusterApi, medik8s] = [await api.served(V1BETA2, V1BETA1), await api.served(NODE_HEALTH_CHECK.apiVersion)];
  if (clusterApi ?? medik8s) yield ok("CRDs", `serves ${[clusterApi, medik8s].filter(Boolean).join(" and ")}`);
  else if (hasPolicies) yield ok("CRDs", "its policies need none");
  else
    yield failed(
      "CRDs",
      "serves neither MachineHealthChecks nor NodeHealthChecks",
      "on EC2, give it policies in fleet.yaml and name it to doctor; or apply the package's infra/node-health-check-crd.yaml, or connect the Cluster API management cluster",
    );
  if (clusterApi) {
    const findings = await checkRights(api, DISCOVERY_RIGHTS, "finding workload clusters", RECONNECT);
    yield* findings;
    if (!hasFailed(findings)) onDiscovered(await discoverWorkloads(api, undefined, []));
  }
  yield* checkNodeAccess(api, mode);
}

async function collected(steps: AsyncGenerator<HopResult>): Promise<HopResult[]> {
  const findings: HopResult[] = [];
  try {
    for await (const finding of steps) findings.push(finding);
  } catch (error) {
    // A right that is already named as missing explains it.
    if (!hasHttpStatus(error, 403) || !hasFailed(findings))
      findings.push(failed("rights", messageOf(error), "mend that, and run doctor again"));
  }
  return findings;
}

/** Only reads, and asks the server what it would allow. */
export async function diagnose(destination: Destination, mode: Mode, caller: AwsCaller = {}): Promise<Diagnosis> {
  const { name, workload, policies = [] } = destination;
  const { api, findings } = await checkConnection(() => destination.open(), ENTRY_FIXES);
  const diagnosis: Diagnosis = { cluster: name, mode, findings, workloads: [] };
  if (!workload) {
    const note = (found: Workload[]): void =>
      void (diagnosis.workloads = found.map((each) => `${name}/${pathOf(each)}`));
    if (api) findings.push(...(await collected(checkServedKinds(api, mode, policies.length > 0, note))));
    if (api && policies.length > 0) findings.push(...(await collected(checkPolicies(api, destination, mode, caller))));
    return diagnosis;
  }

  let isUp = false;
  if (api) findings.push(...(await collected(checkMachineAccess(api, workload, mode, () => (isUp = true)))));
  for (const finding of findings) finding.server = "management";
  if (!api || !isUp) return diagnosis;
  const secret = `the Secret ${pathOf(workload)}-kubeconfig`;
  const own = await checkConnection(() => connectToWorkload(api, workload), {
    wayIn: `check ${secret}, and the right to get it`,
    credentials: `have the control plane provider renew ${secret}`,
  });
  findings.push(...own.findings, ...(own.api ? await collected(checkNodeAccess(own.api, mode)) : []));
  return diagnosis;
}

export async function diagnoseMember(
  cluster: string,
  { fleet, open }: FleetAccess,
  caller: AwsCaller,
): Promise<Diagnosis> {
  const member = memberOf(fleet, cluster);
  const diagnosis = await diagnose(destinationOf(member, open), member.mode, caller);
  return { ...diagnosis, workloads: diagnosis.workloads.filter((name) => findCluster(fleet, name)) };
}
