import { type Command, Option } from "commander";
import { lazily, stackCommand } from "../options.ts";
import { addStatusCommands } from "./status-commands.ts";

function switchCommand(program: Command, name: string): Command {
  return stackCommand(program, name)
    .argument("[cluster]", "a cluster, with those that it manages (default: the whole fleet)")
    .option("--check <name>", "only this check of the cluster")
    .option("--node <name>", "only this Node, Machine or instance id of the cluster")
    .option("--zone <name>", "only this zone of the cluster")
    .option("--pool <name>", "only this MachineDeployment, node group or other pool of the cluster");
}

export function addOnCallCommands(program: Command): void {
  program.commandsGroup("On call:");

  addStatusCommands(program);

  stackCommand(program, "history")
    .description("list repairs, holds, stops and releases, of up to 90 days")
    .argument("[cluster]", "a cluster, with those that it manages (default: the whole fleet)")
    .option("--node <name>", "only this Node, Machine or instance id")
    .option("--since <when>", "a time, or how long ago", "7d")
    .option("--until <when>", "a time, or how long ago")
    .option("--summary", "count the repairs by rule and step, with how many cured and the worst instances and pools")
    .action(lazily(async () => (await import("./history.ts")).historyCommand));

  switchCommand(program, "stop")
    .description("let no repair start, until resumed")
    .requiredOption("--reason <text>", "why, for whoever finds the hold")
    .option("--for <duration>", "resume by itself after this long, such as 2h")
    .action(lazily(async () => (await import("./controls.ts")).stopCommand));

  switchCommand(program, "resume")
    .description("end the stop of that same scope")
    .option("--reason <text>", "why")
    .action(lazily(async () => (await import("./controls.ts")).resumeCommand));

  stackCommand(program, "release-hold")
    .description("let a node, zone or pool past the brakes for a while; it opens no check's gate")
    .argument("<cluster>", "its name in the fleet")
    .option("--node <name>", "a Node, Machine or instance id")
    .option("--zone <name>", "a zone")
    .option("--pool <name>", "a MachineDeployment, control-plane, or else a check")
    .option("--for <duration>", "for this long", "1h")
    .option("--reason <text>", "why")
    .addOption(new Option("--undo", "end the release of that same scope now").conflicts("for"))
    .action(lazily(async () => (await import("./controls.ts")).releaseHoldCommand));

  stackCommand(program, "repair")
    .description("order one repair of a node under its policy, even if it looks healthy")
    .argument("<cluster>", "its name in the fleet")
    .argument("<node>", "a Node or instance id")
    .addOption(
      new Option("--step <step>", "only this step (default: those of the rule that matches, or else reboot)").choices([
        "reboot",
        "replace",
      ]),
    )
    .option("--reason <text>", "why, for the history; required unless cancelling")
    .option("--for <duration>", "the order expires after this long", "1h")
    .option("--yes", "do not ask first")
    .addOption(new Option("--cancel", "withdraw the node's order").conflicts(["step", "for"]))
    .action(lazily(async () => (await import("./repair.ts")).repairCommand));
}
