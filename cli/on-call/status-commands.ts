import type { Command } from "commander";
import { lazily, stackCommand } from "../options.ts";

export function addStatusCommands(program: Command): void {
  stackCommand(program, "status")
    .description("show one row for each cluster, worst first")
    .option("--html <file>", "also write it as one page, with each cluster's zones and the last day's repairs")
    .action(lazily(async () => (await import("./status.ts")).statusCommand));

  stackCommand(program, "explain")
    .description("say why a node is, or is not, being repaired")
    .argument("<cluster>", "its name in the fleet")
    .argument("<node>", "a Node, Machine or instance id, which need not exist any more")
    .action(lazily(async () => (await import("./explain.ts")).explainCommand));
}
