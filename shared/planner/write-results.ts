import { leaseSchema } from "../objects/lease.ts";
import { describeObject, describeRef, type KubeObject } from "../objects/metadata.ts";
import { parseMachine, parseMachineCheck, parseNode, parseNodeCheck } from "../objects/parse.ts";
import { type Listing, type Listings, remediationObjectSchema, typeKey } from "../objects/remediation.ts";
import { type Parsed, parseObject } from "../parsing/parse.ts";
import type { FailedWrite, Snapshot } from "../snapshot/snapshot.ts";
import { type Server, type Write, writeKey } from "../snapshot/writes.ts";
import { groupBy, indexBy } from "../values/collections.ts";

/** What came of a write. Unless it failed, `object` is what the server holds now, and absent if that is nothing. */
export type WriteResult =
  | { write: Write; outcome: "written" | "overtaken"; object: unknown }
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

/** The snapshot as it stands after some writes, ready to be planned again. */
export function withWriteResults(snapshot: Snapshot, results: readonly WriteResult[]): Snapshot {
  const failedWrites = new Map(snapshot.failedWrites);
  for (const result of results) if (result.outcome === "failed") failedWrites.set(writeKey(result.write), result);

  const news = groupBy(
    results.filter((result) => result.outcome !== "failed"),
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

  const { clusterApi, medik8s, nodes } = snapshot;
  return {
    ...snapshot,
    failedWrites,
    nodes: nodes && updated(nodes, news.get("workload Node"), parseNode),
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
