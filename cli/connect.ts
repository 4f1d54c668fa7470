import { loadFleet } from "../shared/files/fleet-file.ts";
import { readText } from "../shared/files/text.ts";
import type { Mode } from "../shared/fleet/fleet.ts";
import type { FoundCluster } from "../shared/fleet/lookup.ts";
import { type Access, rbacManifests } from "../shared/manifests/rbac.ts";
import { changeFeed, checkAdmission } from "../shared/manifests/webhooks.ts";
import { memberOf } from "../shared/read/members.ts";
import type { StoreFlags } from "./credentials.ts";
import { httpsUrl } from "./flags.ts";
import { complain, EXIT, printJson, UsageError } from "./terminal.ts";
import { printYaml } from "./yaml.ts";

export interface ConnectFlags extends StoreFlags {
  fleet: string;
  mode?: Mode;
  namespace?: string[];
  openshift?: boolean;
  webhooks?: string;
  caFile?: string;
  failClosed?: boolean;
  store?: boolean;
}

function accessOf({ entry }: FoundCluster, flags: ConnectFlags): Access {
  const mode = flags.mode ?? entry.mode;
  const overrides = Object.entries(entry.workloadClusters ?? {});
  const modeIn = (namespace: string): Mode =>
    flags.mode ??
    (overrides.some(([name, own]) => name.startsWith(`${namespace}/`) && own.mode === "enforce") ? "enforce" : mode);
  return {
    mode,
    identity: entry.eks ? "group" : "service-account",
    namespaces: Object.fromEntries(
      (flags.namespace ?? entry.namespaces ?? []).map((namespace) => [namespace, modeIn(namespace)]),
    ),
    remediators: entry.remediators ?? [],
    openShift: Boolean(flags.openshift),
  };
}

async function webhooksOf(member: FoundCluster, url: string, flags: ConnectFlags): Promise<object[]> {
  const { storedToken } = await import("./credentials.ts");
  const target = {
    url: httpsUrl("--webhooks", url),
    cluster: member.name,
    ca: flags.caFile && (await readText(flags.caFile)),
    token: await storedToken(member, flags),
  };
  return [changeFeed(target), checkAdmission(target, flags.failClosed)];
}

export async function connectCommand(cluster: string, flags: ConnectFlags): Promise<number> {
  const member = memberOf(await loadFleet(flags.fleet), cluster);
  if (flags.store) return (await import("./credentials.ts")).storeCredentials(member, flags);
  if (member.workload && flags.webhooks === undefined)
    throw new UsageError(
      `${cluster} is reached by its kubeconfig Secret and needs no RBAC; connect ${member.entry.name}, or add --webhooks`,
    );

  const items = [
    ...(member.workload ? [] : rbacManifests(accessOf(member, flags))),
    ...(flags.webhooks === undefined ? [] : await webhooksOf(member, flags.webhooks, flags)),
  ];
  (flags.output === "json" ? printJson : printYaml)({ apiVersion: "v1", kind: "List", items });
  const { eks } = member.entry;
  if (eks && !member.workload)
    complain(
      `note: give ${eks.roleArn ?? "each role in the stack's ClusterRoleArns"} an access entry in ${eks.name} with the Kubernetes group fleet-medic`,
    );
  return EXIT.ok;
}
