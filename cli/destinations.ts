import { KubeApi } from "../shared/kubernetes/api.ts";
import { ownKubeconfig } from "../shared/kubernetes/kubeconfig.ts";
import { openTransport } from "../shared/kubernetes/transport.ts";
import type { Snapshot } from "../shared/snapshot/snapshot.ts";
import { messageOf } from "../shared/values/text.ts";
import type { Workload } from "../shared/read/cluster-api.ts";
import { type Destination, readSnapshot } from "../shared/read/snapshot.ts";
import { eachCluster } from "./progress.ts";

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  /** Its name in the fleet. */
  cluster?: string;
  output: "text" | "json";
}

/** The Cluster object in a name like `parent/namespace/name`. */
export function workloadIn(cluster: string): Workload | undefined {
  const [, namespace, name, more] = cluster.split("/");
  return namespace && name && more === undefined ? { namespace, name } : undefined;
}

/** The cluster that kubectl would talk to. Each call of the result starts a sweep, which asks anew what is served. */
export function ownCluster(flags: ClusterFlags): () => Destination {
  const config = ownKubeconfig(flags);
  const transport = openTransport(config);
  const name = flags.cluster ?? config.currentContext;
  // A workload cluster is reached through its management cluster.
  const workload = workloadIn(flags.cluster ?? "");
  return () => {
    const api = new KubeApi(transport);
    return { name, workload, namespace: flags.namespace, open: async () => api };
  };
}

export function workloadOf(parent: Destination, workload: Workload): Destination {
  return { ...parent, name: `${parent.name}/${workload.namespace}/${workload.name}`, workload };
}

/** Reads a cluster and those that it manages. One that cannot be read stops no other. */
export async function readEach<T>(
  destination: Destination,
  use: (snapshot: Snapshot) => T | Promise<T>,
  fail: (name: string, why: string) => T,
): Promise<T[]> {
  let workloads: Workload[] = [];
  const own = await readSnapshot(destination, (found) => (workloads = found)).then(
    ({ snapshot }) => use(snapshot),
    (error: unknown) => fail(destination.name, messageOf(error)),
  );
  const managed = await eachCluster(workloads, (each) => readEach(workloadOf(destination, each), use, fail));
  return [own, ...managed.flatMap((each) => each)];
}
