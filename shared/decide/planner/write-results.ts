import { foundIn, instanceIdOf, type CloudFacts } from "../../model/objects/cloud.ts";
import { leaseSchema } from "../../model/objects/lease.ts";
import { describeObject, describeRef, type KubeObject } from "../../model/objects/metadata.ts";
import { parseMachine, parseMachineCheck, parseNode, parseNodeCheck } from "../../model/objects/parse.ts";
import type { Pod } from "../../model/objects/pod.ts";
import { remediationObjectSchema, typeKey, type Listing, type Listings } from "../../model/objects/remediation.ts";
import { effectOf } from "../../model/snapshot/effects.ts";
import type { FailedWrite, PolicyState, Snapshot } from "../../model/snapshot/snapshot.ts";
import { startsRepair, writeKey, type Server, type Write } from "../../model/snapshot/writes.ts";
import { groupBy, indexBy } from "../../values/collections.ts";
import { parseObject, type Parsed } from "../../values/parse.ts";
import { timestamp } from "../../values/time.ts";

/** What came of a write. Unless it failed, `object` is what the server holds now, and absent if that is nothing. */
export type WriteResult =
  | { write: Write; outcome: "written" | "overtaken"; object: unknown }
  /** An eviction that a disruption budget, or the like, does not allow just now. That is no failure. */
  | { write: Write; outcome: "declined"; why: string }
  | ({ write: Write; outcome: "failed" } & FailedWrite);

type News = Extract<WriteResult, { object: unknown }>;

function updated<T extends KubeObject>(
  objects: T[],
  news: News[] | undefined,
  parse: (raw: unknown) => Parsed<T>,
): T[] {
  if (!news) return objects;
  const byName = indexBy(objects, describeObject);
  for (const { write, object: raw } of news) {
    const object = raw === undefined ? undefined : parse(raw).object;
    if (object) byName.set(describeRef(write.ref), object);
    else byName.delete(describeRef(write.ref));
  }
  return [...byName.values()];
}

function afterEvictions(
  { pods }: PolicyState,
  results: readonly WriteResult[],
  isDryRun: boolean | undefined,
): PolicyState["pods"] {
  const resultOf = indexBy(
    results.filter(({ write }) => write.verb === "evict"),
    ({ write }) => describeRef(write.ref),
  );
  function after(pod: Pod): Pod | [] {
    const result = resultOf.get(describeObject(pod));
    if (!result || result.outcome === "failed") return pod;
    if (result.outcome === "declined") return { ...pod, keptBecause: result.why };
    // Only that it is being deleted matters, and not since when.
    return result.outcome === "overtaken" || isDryRun
      ? []
      : { ...pod, metadata: { ...pod.metadata, deletionTimestamp: timestamp(0) } };
  }
  return resultOf.size === 0
    ? pods
    : new Map(
        [...pods].map(([node, listed]) => [node, listed.items ? { items: listed.items.flatMap(after) } : listed]),
      );
}

/** A dry run takes every termination to work. Otherwise its later passes would send it again. */
function afterTerminations(
  { policy, nodes = [], isDryRun }: Snapshot,
  results: readonly WriteResult[],
): CloudFacts | undefined {
  const cloud = policy?.cloud;
  const destroyed = new Set(results.flatMap(({ write }) => (effectOf(write) === "destroy" ? write.ref.name : [])));
  if (!cloud || !isDryRun || destroyed.size === 0) return cloud;
  const instances = new Map(cloud.instances);
  for (const node of nodes) {
    const instance = foundIn(instances.get(instanceIdOf(node) ?? ""));
    if (
      instance &&
      (destroyed.has(instance.id) || node.metadata.ownerReferences?.some(({ name }) => destroyed.has(name)))
    )
      instances.set(instance.id, { is: "found", value: { ...instance, state: "shutting-down" } });
  }
  return { ...cloud, instances };
}

/** The snapshot as it stands after some writes, ready to be planned again. */
export function withWriteResults(snapshot: Snapshot, results: readonly WriteResult[]): Snapshot {
  const failedWrites = new Map(snapshot.failedWrites);
  for (const result of results)
    if (result.outcome === "failed")
      failedWrites.set(writeKey(result.write), { ...result, startsNoRepair: !startsRepair(result.write) });

  const news = groupBy(
    results.filter((result) => "object" in result),
    ({ write }) => `${write.server} ${write.ref.kind}`,
  );
  const listings = (server: Server, before: Listings): Listings =>
    new Map(
      [...before].map(([key, listing]): [string, Listing] => {
        const ofKind = news.get(`${server} ${key.split(" ")[1]}`)?.filter(({ write }) => typeKey(write.ref) === key);
        if (!listing.items) return [key, listing];
        return [
          key,
          { ...listing, items: updated(listing.items, ofKind, (raw) => parseObject(remediationObjectSchema, raw)) },
        ];
      }),
    );

  const { clusterApi, medik8s, policy, nodes } = snapshot;
  return {
    ...snapshot,
    failedWrites,
    nodes: nodes && updated(nodes, news.get("workload Node"), parseNode),
    policy: policy && {
      ...policy,
      cloud: afterTerminations(snapshot, results),
      pods: afterEvictions(policy, results, snapshot.isDryRun),
    },
    medik8s: medik8s && {
      ...medik8s,
      checks: updated(medik8s.checks, news.get("workload NodeHealthCheck"), parseNodeCheck),
      listings: listings("workload", medik8s.listings),
      leases: medik8s.leases.items
        ? { items: updated(medik8s.leases.items, news.get("workload Lease"), (raw) => parseObject(leaseSchema, raw)) }
        : medik8s.leases,
      hasLeaseNamespace: medik8s.hasLeaseNamespace || news.has("workload Namespace"),
    },
    clusterApi: clusterApi && {
      ...clusterApi,
      checks: updated(clusterApi.checks, news.get("management MachineHealthCheck"), parseMachineCheck),
      machines: updated(clusterApi.machines, news.get("management Machine"), parseMachine),
      listings: listings("management", clusterApi.listings),
    },
  };
}
