import { type Command, Option } from "commander";
import { lazily, stackCommand } from "../options.ts";

export function addStatusCommands(program: Command): void {
  stackCommand(program, "status")
    .description("show each cluster's state, worst first, and what needs a person")
    .argument(
      "[cluster]",
      "show only this cluster and its workload clusters, and list their nodes that are not healthy",
    )
    .option("--all", "list every cluster, node and problem instead of shortening long lists")
    .option("--watch", "refresh every 10 seconds, until interrupted")
    .addOption(new Option("--exit-code", "exit 3 if something needs a person").conflicts("watch"))
    .option(
      "--html <file>",
      "also write the status to this file as a web page, with each cluster's zones and the last day's repairs",
    )
    .action(lazily(async () => (await import("./status.ts")).statusCommand));

  stackCommand(program, "explain")
    .description("say why a node is, or is not, being repaired")
    .usage("[options] [cluster] <node>")
    .argument("<cluster>", "the cluster's name in the fleet; leave it out to search every cluster for the node")
    .argument("[node]", "a Node, Machine or instance id, even one that no longer exists")
    .action(lazily(async () => (await import("./explain.ts")).explainCommand));
}
