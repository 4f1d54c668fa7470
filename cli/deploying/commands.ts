import { type Command, Option } from "commander";
import { fleetFile, lazily, output, stackCommand } from "../options.ts";

export function addDeployingCommands(program: Command): void {
  program.commandsGroup("Deploying:");

  program
    .command("init")
    .description("write a deployable service, with a commented fleet.yaml")
    .argument("<dir>", "a new folder")
    .addOption(output("text", "json"))
    .action(lazily(async () => (await import("./service.ts")).initCommand));

  program
    .command("build")
    .description("check fleet.yaml, and write what Serverless deploys to .build/")
    .addOption(fleetFile())
    .addOption(
      new Option("--secret-prefix <prefix>", "grant secrets whose names start with this together").env("SECRET_PREFIX"),
    )
    .action(lazily(async () => (await import("./service.ts")).buildCommand));

  stackCommand(program, "notify")
    .description("test the deployed stack's path to Slack and PagerDuty")
    .requiredOption("--test", "post a message, and open and resolve an alert, which may page whoever is on call")
    .action(lazily(async () => (await import("./notify.ts")).notifyCommand));
}
