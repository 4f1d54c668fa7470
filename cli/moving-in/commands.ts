import { type Command, Option } from "commander";
import {
  clusterCommand,
  fleetFile,
  lazily,
  output,
  repeatable,
  stackCommand,
  withKubeconfig,
  withStack,
} from "../options.ts";

const mode = (description: string): Option => new Option("--mode <mode>", description).choices(["observe", "enforce"]);

const handOverCommand = (program: Command, name: string): Command =>
  withKubeconfig(stackCommand(program, name))
    .argument("<cluster>", "a workload cluster, or a management cluster for all of its own")
    .argument("[check...]", "only these MachineHealthChecks")
    .option("--dry-run", "say what would happen, and write nothing")
    .option("--print", "print the patch to commit to Git, and write nothing");

export function addMovingInCommands(program: Command): void {
  program.commandsGroup("Moving in:");

  withKubeconfig(withStack(program.command("connect")))
    .description("print a cluster's RBAC for kubectl apply, or store its credentials")
    .argument("<cluster>", "its name in the fleet file")
    .addOption(fleetFile())
    .addOption(mode("grant this mode's rights (default: as in the fleet file)"))
    .option(
      "-n, --namespace <name>",
      "a namespace with Cluster API clusters (repeatable; default: as in the fleet file)",
      repeatable,
    )
    .option("--openshift", "also grant what is read of OpenShift")
    .option("--webhooks <url>", "also print the two webhook configurations, for the stack's HTTP API")
    .option("--ca-file <file>", "the CA that signed that API's certificate, if it is not a public one")
    .option("--fail-closed", "refuse changes to NodeHealthChecks while admission cannot be reached")
    .addOption(
      new Option("--store", "once applied: put its kubeconfig and a webhook token in Secrets Manager").conflicts(
        "webhooks",
      ),
    )
    .option("--same-server", "with --store: it is meant that the fleet has this server under another name too")
    .addOption(
      new Option("--role-policy", "print the IAM policy that the cluster's roleArn needs, as JSON").conflicts([
        "store",
        "webhooks",
      ]),
    )
    .addOption(output("yaml", "json"))
    .action(lazily(async () => (await import("./connect.ts")).connectCommand));

  program
    .command("webhooks")
    .description("print a cluster's two webhook configurations, for kubectl apply")
    .argument("<cluster>", "its name in the fleet")
    .requiredOption("--url <url>", "the stack's HTTP API")
    .requiredOption("--token-file <file>", "a file, or -, with the content of the webhook secret")
    .option("--derive", "the secret is the management cluster's; derive this cluster's token from it")
    .option("--ca-file <file>", "the CA that signed the API's certificate, if it is not a public one")
    .option("--fail-closed", "refuse changes to NodeHealthChecks while admission cannot be reached")
    .addOption(output("yaml", "json", "token"))
    .action(lazily(async () => (await import("./connect.ts")).webhooksCommand));

  withKubeconfig(stackCommand(program, "doctor"))
    .description("find the hop to a cluster that fails, and say how to mend it")
    .argument("[cluster]", "its name in the fleet (default: the kubeconfig's; with --remote, all)")
    .addOption(
      new Option("--remote", "look from inside the deployed function").conflicts(["kubeconfig", "context", "mode"]),
    )
    .addOption(fleetFile())
    .addOption(mode("with a kubeconfig: check this mode's rights (default: observe)"))
    .action(lazily(async () => (await import("./doctor.ts")).doctorCommand));

  withStack(clusterCommand(program, "compare"))
    .description("list where our verdicts differ from upstream's, and what our brakes would hold")
    .argument("[cluster]", "its name in the deployed fleet (default: the kubeconfig's)")
    .option("--fleet <file>", "with a kubeconfig: take the brakes' settings from this fleet.yaml")
    .option("--cluster <name>", "with --fleet: the cluster's name in it")
    .action(lazily(async () => (await import("./compare.ts")).compareCommand));

  handOverCommand(program, "adopt")
    .description("hand MachineHealthChecks from Cluster API's controller to fleet-medic")
    .action(lazily(async () => (await import("./hand-over.ts")).adoptCommand));

  handOverCommand(program, "hand-back")
    .alias("release")
    .description("hand MachineHealthChecks back to Cluster API's controller; works without the stack")
    .addOption(fleetFile())
    .action(lazily(async () => (await import("./hand-over.ts")).handBackCommand));
}
