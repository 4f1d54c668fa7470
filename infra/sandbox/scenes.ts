// The two states that the sandbox can start in.
import { dump } from "js-yaml";
import { derivedToken, newToken } from "../../shared/fleet/tokens.ts";
import { changeFeed, checkAdmission } from "../../shared/manifests/webhooks.ts";
import type { ApiServer } from "./api-server.ts";
import { createEdgeCluster, createExampleClusters, leaveToClusterApi } from "./example-clusters.ts";
import { EXAMPLE_REMEDIATORS, grant } from "./granted.ts";

export interface Scene {
  fleet: string;
  secrets: Record<string, string>;
  /** By the name of their kubeconfig files. */
  servers: { management: ApiServer } & Record<string, ApiServer>;
  instructions: string;
  /** Called once the HTTP API is up. Answers with more files for the user. */
  finish?(api: { url: string; ca: string }): Promise<Record<string, string>>;
}

// Far shorter than in a real fleet, to spare the wait.
const timeoutSeconds = 20;
const stepSeconds = 60;

const entry = (name: string, mode: string, more: object = {}): object => ({
  name,
  mode,
  kubeconfigSecret: `fleet-medic/${name}`,
  webhookSecret: `fleet-medic/${name}-webhook`,
  remediators: [...EXAMPLE_REMEDIATORS],
  ...more,
});

/** Where a new user stands: the stack is deployed, and Cluster API still runs the one check. */
export async function bareScene(start: () => Promise<ApiServer>): Promise<Scene> {
  const [management, workload] = await Promise.all([start(), start()]);
  management.startControllers();
  await createExampleClusters(management, workload, timeoutSeconds);
  await leaveToClusterApi(management);
  return {
    fleet: dump({ clusters: [entry("management", "observe", { namespaces: ["default"] })] }),
    secrets: {},
    servers: { management, workload },
    instructions: "Nothing is connected yet, so passes fail. Follow docs/getting-started.md.",
  };
}

export async function runningScene(start: () => Promise<ApiServer>): Promise<Scene> {
  const [management, workload, edge] = await Promise.all([start(), start(), start()]);
  await createExampleClusters(management, workload, timeoutSeconds);
  await createEdgeCluster(edge, { unready: timeoutSeconds, reboot: stepSeconds, reprovision: stepSeconds });
  const tokens = { management: newToken(), edge: newToken() };
  return {
    fleet: dump({
      clusters: [entry("management", "enforce", { namespaces: ["default"] }), entry("edge", "enforce")],
    }),
    secrets: {
      "fleet-medic/management": await grant(management, "enforce", "default"),
      "fleet-medic/management-webhook": tokens.management,
      "fleet-medic/edge": await grant(edge, "enforce"),
      "fleet-medic/edge-webhook": tokens.edge,
    },
    servers: { management, workload, edge },
    async finish(api) {
      const shop = "management/default/shop";
      await workload.create(changeFeed({ ...api, cluster: shop, token: derivedToken(tokens.management, shop) }));
      const ofEdge = { ...api, cluster: "edge", token: tokens.edge };
      await edge.create(changeFeed(ofEdge), checkAdmission(ofEdge));
      return { "edge.token": tokens.edge };
    },
    instructions: `"shop" has a MachineHealthCheck. Break a node, and its repair is requested ${timeoutSeconds} s later:
  set-ready workload shop-1 False
  kubectl get rebootremediations --watch

"edge" has a NodeHealthCheck. A reboot is requested after ${timeoutSeconds} s, and a reprovision after ${stepSeconds} s more:
  set-ready edge edge-1 False
  fleet-medic explain edge edge-1

Mend a node, and its requests go:
  set-ready edge edge-1 True
  fleet-medic status

Both report Node changes at once, and "edge" refuses a bad check:
  kubectl --kubeconfig .sandbox/edge.kubeconfig patch nhc edge-workers --type merge -p '{"spec":{"maxUnhealthy":1}}'`,
  };
}
