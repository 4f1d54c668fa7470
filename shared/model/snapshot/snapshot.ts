import type { Attempt, Problem } from "../../values/parse.ts";
import type { CloudFacts } from "../objects/cloud.ts";
import { listsOf, type Cluster, type HasBothLists, type Machine, type Suspension } from "../objects/cluster-api.ts";
import { hasStatus, type Condition } from "../objects/conditions.ts";
import type { Lease } from "../objects/lease.ts";
import type { MachineHealthCheck } from "../objects/machine-health-check.ts";
import { describeObject, type KubeObject } from "../objects/metadata.ts";
import type { NodeHealthCheck } from "../objects/node-health-check.ts";
import type { Node } from "../objects/node.ts";
import type { OpenShiftState } from "../objects/openshift.ts";
import type { Pod } from "../objects/pod.ts";
import type { Policy } from "../objects/policy.ts";
import type { Listings } from "../objects/remediation.ts";
import type { Survey } from "../objects/signals.ts";
import type { PinnedVolumes } from "../objects/volume.ts";
import type { Ledgers } from "./budget.ts";
import type { Control } from "./controls.ts";
import type { ClusterFaults } from "./fleet-faults.ts";
import type { Server } from "./writes.ts";

/** A provider's control-plane object, which only its contract makes readable. */
export type ControlPlaneSource = { kind: string; name: string } & (
  { contract: "v1beta1" | "v1beta2"; object: unknown } | { failure: string }
);

/** What a management cluster holds about one workload cluster. */
export interface ClusterApiState {
  cluster: Cluster;
  controlPlane?: ControlPlaneSource | undefined;
  /** The newest API version that the management cluster serves. */
  ruleSet: "v1beta1" | "v1beta2";
  /** False up to Cluster API v1.8, whose schema has the legacy condition list alone. */
  hasModernList: boolean;
  checks: MachineHealthCheck[];
  machines: Machine[];
  listings: Listings;
}

type ClusterVersion = Pick<ClusterApiState, "cluster" | "ruleSet">;

/** The list that this version's controllers decide by. */
export const decidingList = (object: HasBothLists, { ruleSet }: Pick<ClusterVersion, "ruleSet">): Condition[] =>
  listsOf(object)[ruleSet === "v1beta1" ? "legacy" : "modern"];

export const isInitialized = (state: ClusterVersion): boolean =>
  hasStatus(decidingList(state.cluster, state), "ControlPlaneInitialized", "True");

/** What a cluster holds about its NodeHealthChecks. */
export interface Medik8sState {
  checks: NodeHealthCheck[];
  listings: Listings;
  leases: Attempt<Lease>;
  hasLeaseNamespace: boolean;
  operatorLeases: Attempt<Lease>;
  openShift: OpenShiftState;
  /** Another name of this API server, under which its checks are enforced. */
  enforcedAs?: string;
}

/** A cluster's policies, and what was read for the nodes that they are concerned with. */
export interface PolicyState {
  policies: Policy[];
  /** The name in the instances' cluster tag. Absent if it is not known, as for a bare kubeconfig. */
  cluster?: string | undefined;
  /** The instances' region, if it is known. */
  region?: string | undefined;
  /** Absent if no cloud is configured. */
  cloud?: CloudFacts | undefined;
  survey?: Survey | undefined;
  /** By node, for those that are in trouble. */
  pods: ReadonlyMap<string, Attempt<Pod>>;
  /** The nodes whose pods were listed before their step's cordon, so that the list may lack some. */
  listedEarly?: ReadonlySet<string> | undefined;
  /** Absent if the volumes were not read. */
  pinnedVolumes?: PinnedVolumes | undefined;
}

/** A Cluster as its management cluster lists it. */
export interface ListedCluster {
  namespace: string;
  name: string;
  suspension: Suspension | undefined;
  /** The names of its adopted MachineHealthChecks. */
  adopted: string[];
}

/** What tells a check that is gone from one that was not looked for. */
export interface Inventory {
  servesNodeChecks: boolean;
  /** The Clusters that the fleet watches there. Absent unless it is an entry of its own that serves Cluster API. */
  clusters?: ListedCluster[] | undefined;
}

export interface FailedWrite {
  why: string;
  /** The server said no, so the write was surely not made. */
  isRefusal: boolean;
  /** Set if it was no write that starts a repair. One that does may have the same key. */
  startsNoRepair?: boolean;
}

export interface QuietCounts {
  byZone: ReadonlyMap<string | undefined, number>;
  byPool: ReadonlyMap<string, number>;
  /** By `describeObject` of the checks that select them. */
  byCheck: ReadonlyMap<string, number>;
}

/** How many targets a check has, given those that it selects from the snapshot's lists. */
export const sizeOf = (check: KubeObject, selected: readonly unknown[], quiet: QuietCounts | undefined): number =>
  selected.length + (quiet?.byCheck.get(describeObject(check)) ?? 0);

/** Everything that one pass knows of one cluster. */
export interface Snapshot {
  name: string;
  /** It was read from files that do not name their cluster. */
  isUnnamed?: boolean;
  clusterApi?: ClusterApiState | undefined;
  medik8s?: Medik8sState | undefined;
  policy?: PolicyState | undefined;
  /** Present only if every kind of check was looked for, in a running cluster. */
  inventory?: Inventory | undefined;
  /** Nothing will be written, so a step is shown even if what it needs was not read. */
  isDryRun?: boolean;
  /** Absent when the Nodes were not read. */
  nodes?: Node[] | undefined;
  /** Healthy Nodes, and their Machines, that a dry run has left out of the lists. They still count. */
  quiet?: QuietCounts | undefined;
  /** Only a Node named here counts as deleted: absence from `nodes` proves nothing. */
  deletedNodes: ReadonlySet<string>;
  /** The writes that failed earlier in this pass, by `writeKey`. */
  failedWrites: ReadonlyMap<string, FailedWrite>;
  /** Milliseconds by which an API server's clock is ahead of ours. */
  clockSkew?: number | undefined;
  controls: Attempt<Control>;
  /** Read only once a repair is about to start. */
  ledgers?: Ledgers | undefined;
  /** Read only while a Ready node of this cluster has a fault. */
  fleetFaults?: Attempt<ClusterFaults> | undefined;
  /** How many nodes `BrokenDetector` watches in the fleet. It is read with the faults, and absent if unknown. */
  fleetNodes?: number | undefined;
  /** By fault: the one cluster that pages a person about its detector. */
  pagingClusters?: ReadonlyMap<string, string> | undefined;
  problems: Problem[];
}

export function emptySnapshot(name: string): Snapshot {
  return { name, deletedNodes: new Set(), failedWrites: new Map(), controls: { items: [] }, problems: [] };
}

/** What JSON output calls a cluster whose files do not name it. */
export const UNNAMED_CLUSTER = "files";

export const unnamedSnapshot = (): Snapshot => ({ ...emptySnapshot(UNNAMED_CLUSTER), isUnnamed: true });

/** The state of checks in a cluster where nothing is leased and no operator runs. */
export function withoutRepairs(checks: NodeHealthCheck[], listings: Listings): Medik8sState {
  return {
    checks,
    listings,
    leases: { items: [] },
    hasLeaseNamespace: true,
    operatorLeases: { items: [] },
    openShift: {},
  };
}

/** Those that are objects in a cluster, which a policy is not. */
export const checksIn = ({ clusterApi, medik8s }: Snapshot): KubeObject[] =>
  [clusterApi, medik8s].flatMap((state): KubeObject[] => state?.checks ?? []);

const listed = (listings: Listings): KubeObject[] => [...listings.values()].flatMap(({ items }) => items ?? []);

export function objectsOn({ clusterApi, medik8s, nodes = [] }: Snapshot, server: Server): KubeObject[] {
  if (server === "workload")
    return medik8s
      ? [...nodes, ...medik8s.checks, ...(medik8s.leases.items ?? []), ...listed(medik8s.listings)]
      : nodes;
  return clusterApi ? [...clusterApi.checks, ...clusterApi.machines, ...listed(clusterApi.listings)] : [];
}
