import type { FleetCluster } from "../fleet/fleet.ts";
import { KubeApi } from "../kubernetes/api.ts";
import { renewedAfter401, storedTransport } from "../kubernetes/connections.ts";
import { tokenKubeconfig } from "../kubernetes/kubeconfig.ts";
import type { Transport } from "../kubernetes/transport.ts";
import type { EksAccess } from "./eks.ts";
import type { Secrets } from "./secrets.ts";

/** Opens a cluster of the fleet by the way in that its entry names. EKS is reached as `eksRole`, if given. */
export function clusterOpener(
  secrets: Secrets,
  region?: string,
  eksRole?: string,
): (entry: FleetCluster) => Promise<KubeApi> {
  let loaded: Promise<EksAccess> | undefined;

  async function transportOf(entry: FleetCluster, isRefused: boolean): Promise<Transport> {
    const { eks, kubeconfigSecret: id = "", server, certificateAuthority } = entry;
    if (!eks) {
      if (isRefused) secrets.forget(id);
      return storedTransport(await secrets.read(id), `the kubeconfig in secret ${id}`, entry);
    }
    // Two more SDK clients, which a fleet without EKS need not start.
    const access = await (loaded ??= import("./eks.ts").then((module) => new module.EksAccess(region, eksRole)));
    if (isRefused) access.forget(eks);
    const endpoint = server && certificateAuthority ? { server } : await access.endpoint(eks);
    return storedTransport(tokenKubeconfig(endpoint, await access.token(eks)), `EKS cluster ${eks.name}`, entry);
  }

  return async (entry) => new KubeApi(renewedAfter401(await transportOf(entry, false), () => transportOf(entry, true)));
}
