import { commandLine, fleetFlag, type StackWords } from "../../values/command-line.ts";

/** The commands that fixes name, each in quotes. */
export interface Suggested {
  connect(...flags: string[]): string;
  reconnect(...flags: string[]): string;
  grantRemediator(requests: string, ...flags: string[]): string;
  /** For the cluster that has a workload cluster's Nodes. Without a way in of its own, `connect` grants nothing there. */
  inWorkload(hasOwnWayIn: boolean): Suggested;
  handOver(command: "adopt" | "hand-back", check: string): string;
  remoteDoctor: string;
}

/** A kubeconfig does not say what the fleet calls its cluster, so without `cluster` the user must fill that in. */
export function suggestedFor(cluster: string = "CLUSTER", stack?: StackWords, fleetFile?: string): Suggested {
  const line = (...words: string[]): string => `"${commandLine(words, stack)}"`;
  const fleet = fleetFlag(fleetFile);
  const connecting = (entry: string): Suggested => {
    const connect = (...flags: string[]): string => line("connect", entry, ...flags, ...fleet);
    const reconnect = (...flags: string[]): string => `apply the output of ${connect(...flags)} again`;
    const grant = (): string => "grant it to the user in the cluster's kubeconfig Secret";
    return {
      connect,
      reconnect,
      grantRemediator: (requests, ...flags) =>
        `add ${requests} to ${entry.includes("/") ? "the management" : "the"} cluster's remediators in fleet.yaml, and ${reconnect(...flags)}`,
      inWorkload: (hasOwnWayIn) =>
        hasOwnWayIn ? connecting(cluster) : { ...connecting(entry), reconnect: grant, grantRemediator: grant },
      handOver: (command, check) => line(command, cluster, check, ...(command === "hand-back" ? fleet : [])),
      remoteDoctor: line("doctor", cluster, "--remote"),
    };
  };
  return connecting(cluster.split("/")[0] ?? cluster);
}

/** The output of `connect` replaces the role, so without the flag it would take OpenShift's rights away. */
export const onOpenShift = (suggested: Suggested): Suggested => ({
  ...suggested,
  reconnect: (...flags) => suggested.reconnect(...flags, "--openshift"),
  grantRemediator: (requests, ...flags) => suggested.grantRemediator(requests, ...flags, "--openshift"),
});
