import { commandLine, type StackWords } from "../../values/command-line.ts";

/** The commands that fixes name, each in quotes. */
export interface Suggested {
  connect(...flags: string[]): string;
  reconnect(...flags: string[]): string;
  handOver(command: "adopt" | "hand-back", check: string): string;
  remoteDoctor: string;
}

/** A kubeconfig does not say what the fleet calls its cluster, so without `cluster` the user must fill that in. */
export function suggestedFor(cluster: string = "CLUSTER", stack?: StackWords): Suggested {
  const line = (...words: string[]): string => `"${commandLine(words, stack)}"`;
  const [entry = cluster] = cluster.split("/");
  return {
    connect: (...flags) => line("connect", entry, ...flags),
    reconnect: (...flags) => `apply the output of ${line("connect", entry, ...flags)} again`,
    handOver: (command, check) => line(command, cluster, check),
    remoteDoctor: line("doctor", cluster, "--remote"),
  };
}
