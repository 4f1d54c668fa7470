import { type Command, Option } from "commander";
import { lazily, stackCommand } from "../options.ts";

export function addStatusCommands(program: Command): void {
  stackCommand(program, "status")
    .description("show the clusters, worst first, and what needs a person")
    .argument("[cluster]", "only this cluster and those that it manages, with their nodes that are not healthy")
    .option("--all", "leave out no cluster, node or problem, however many there are")
    .option("--watch", "show it again every 10 seconds, until interrupted")
    .addOption(new Option("--exit-code", "exit 3 if something needs a person").conflicts("watch"))
    .option("--html <file>", "also write it as one page, with each cluster's zones and the last day's repairs")
    .action(lazily(async () => (await import("./status.ts")).statusCommand));

  stackCommand(program, "explain")
    .description("say why a node is, or is not, being repaired")
    .usage("[options] [cluster] <node>")
    .argument("<cluster>", "its name in the fleet; leave it out to have the node looked for")
    .argument("[node]", "a Node, Machine or instance id, which need not exist any more")
    .action(lazily(async () => (await import("./explain.ts")).explainCommand));
}
