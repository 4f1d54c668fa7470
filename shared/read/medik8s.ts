import type * as z from "zod";
import type { KnownCheck } from "../checks/known-checks.ts";
import { requestTypesOf } from "../checks/node-health-check/repair/request.ts";
import { nodeCheckSettings } from "../checks/node-health-check/settings.ts";
import type { KubeApi, ListOptions } from "../kubernetes/api.ts";
import { LEASE, LEASE_NAMESPACE, leaseSchema, OPERATOR_LEASE } from "../objects/lease.ts";
import type { ObjectType } from "../objects/metadata.ts";
import { NODE_HEALTH_CHECK } from "../objects/node-health-check.ts";
import { parseNodeCheck, served } from "../objects/parse.ts";
import type { Attempt, Problem } from "../parsing/parse.ts";
import type { Medik8sState } from "../snapshot/snapshot.ts";
import { messageOf } from "../values/text.ts";
import { readListings } from "./listings.ts";
import * as openShift from "../objects/openshift.ts";

function attempt<T>(api: KubeApi, type: ObjectType, options: ListOptions, schema: z.ZodType<T>): Promise<Attempt<T>> {
  return api
    .list(type, options, (raw) => schema.parse(raw))
    .then(
      (items) => ({ items }),
      (error: unknown) => ({ failure: messageOf(error) }),
    );
}

async function readPlatform(api: KubeApi): Promise<openShift.OpenShiftState["platform"]> {
  const apiVersion = await api.served("config.openshift.io/v1");
  if (!apiVersion) return undefined;
  const etcd = { namespace: openShift.ETCD_NAMESPACE };
  const [versions, etcdBudgets, etcdPods] = await Promise.all([
    attempt(api, { apiVersion, kind: "ClusterVersion" }, {}, openShift.clusterVersionSchema),
    attempt(api, { apiVersion: "policy/v1", kind: "PodDisruptionBudget" }, etcd, openShift.budgetSchema),
    attempt(api, { apiVersion: "v1", kind: "Pod" }, etcd, openShift.podSchema),
  ]);
  return { versions, etcdBudgets, etcdPods };
}

async function readMachineApi(api: KubeApi): Promise<openShift.OpenShiftState["machineApi"]> {
  const apiVersion = await api.served(openShift.MACHINE_API);
  if (!apiVersion) return undefined;
  const [checks, machines] = await Promise.all([
    attempt(api, { apiVersion, kind: "MachineHealthCheck" }, {}, openShift.openShiftCheckSchema),
    attempt(api, { apiVersion, kind: "Machine" }, {}, openShift.openShiftMachineSchema),
  ]);
  return { checks, machines };
}

/** Nothing if the cluster has no NodeHealthCheck, and none is remembered. */
export async function readMedik8s(
  api: KubeApi,
  problems: Problem[],
  known: KnownCheck[] = [],
): Promise<Medik8sState | undefined> {
  if (!(await api.served(NODE_HEALTH_CHECK.apiVersion))) return undefined;
  const checks = await api.list(NODE_HEALTH_CHECK, {}, (raw) => served(parseNodeCheck, raw, problems));
  if (checks.length + known.length === 0) return undefined;

  const templates = checks.flatMap((check) => nodeCheckSettings(check).steps.map(({ template }) => template));
  const [listings, leases, operatorLeases, platform, machineApi] = await Promise.all([
    readListings(api, [
      ...templates,
      ...checks.flatMap(requestTypesOf),
      ...known.flatMap(({ requestTypes }) => requestTypes),
    ]),
    attempt(api, LEASE, { namespace: LEASE_NAMESPACE }, leaseSchema),
    attempt(api, LEASE, { fieldSelector: `metadata.name=${OPERATOR_LEASE}` }, leaseSchema),
    readPlatform(api),
    readMachineApi(api),
  ]);
  // If we may not look at the namespace we may not make it either, and creating the lease will tell.
  const namespace = { apiVersion: "v1", kind: "Namespace", name: LEASE_NAMESPACE };
  const hasLeaseNamespace = Boolean(leases.items?.length) || (await api.get(namespace).then(Boolean, () => true));
  return { checks, listings, leases, hasLeaseNamespace, operatorLeases, openShift: { platform, machineApi } };
}
