import { type Command, Option } from "commander";
import { clusterCommand, lazily, output, repeatable, withKubeconfig } from "../options.ts";

const VALUE_FLAGS = ["chart", "values", "setJson", "set", "setString", "setFile", "setLiteral"];

function passCommand(program: Command, name: string): Command {
  return clusterCommand(program, name)
    .option("--no-brakes", "apply only upstream's rules, and stops")
    .option("--policy <name>", "repair EC2 nodes by this policy, such as standard (repeatable)", repeatable)
    .option("--fleet <file>", "take the brakes' settings, policies and EC2 settings from this fleet.yaml")
    .option("--cluster <name>", "the cluster's name in the fleet")
    .option("--stage <stage>", "use the deployed table: its stops, budgets and memory")
    .option("--region <region>", "the stack's AWS region");
}

export function addCheckingCommands(program: Command): void {
  program.commandsGroup("With files or a kubeconfig:");

  passCommand(program, "plan")
    .description("show the verdicts and what would be written; writes nothing")
    .addOption(
      new Option("-f, --filename <path>", "read a file, a folder or - instead of a cluster (repeatable)")
        .argParser((path, earlier: string[] | undefined) => repeatable(path, earlier))
        .conflicts(["kubeconfig", "context"]),
    )
    .option("--now <time>", "judge as at this time, such as 2026-01-31T12:00:00Z")
    .option("--for <duration>", "also play the coming wake-ups for this long, such as 30m")
    .action(lazily(async () => (await import("./plan.ts")).planCommand));

  passCommand(program, "reconcile")
    .description("make one pass over the cluster and the workload clusters it manages")
    .option("--enforce", "write conditions and remediation requests (default: only observe)")
    .option("--watch", "keep following sweeps and wake-ups until interrupted")
    .action(lazily(async () => (await import("./reconcile.ts")).reconcileCommand));

  clusterCommand(program, "lint")
    .description("find what is wrong with checks, in files or in the cluster")
    .argument("[path...]", "files, folders or - (default: the cluster)")
    .option("--strict", "exit 1 on warnings too")
    .option("--policy <name>", "also lint this policy, such as standard (repeatable)", repeatable)
    .option("--fleet <file>", "take the sweep's interval and the policies from this fleet.yaml")
    .option("--cluster <name>", "also lint the policies of this cluster of the fleet")
    .action(lazily(async () => (await import("./lint.ts")).lintCommand));

  program
    .command("policy")
    .description("print a built-in policy as YAML, to copy into fleet.yaml and edit")
    .argument("[name]", "such as eks-agent (default: list the names)")
    .action(lazily(async () => (await import("./policy.ts")).policyCommand));

  withKubeconfig(program.command("preflight"))
    .description("check that each component of an install tolerates the taints of some node")
    .argument("[spec...]", "Troubleshoot Preflight specs (default: one taint check)")
    .option("--chart <path>", "take the defaults from this chart: a folder or a .tgz")
    .option("-f, --values <files>", "Helm values files, or - (repeatable)", repeatable)
    .option("--set-json <pairs>", "as Helm's (repeatable)", repeatable)
    .option("--set <pairs>", "as Helm's (repeatable)", repeatable)
    .option("--set-string <pairs>", "as Helm's (repeatable)", repeatable)
    .option("--set-file <pairs>", "as Helm's (repeatable)", repeatable)
    .option("--set-literal <pair>", "as Helm's (repeatable)", repeatable)
    .addOption(new Option("--manifests <file>", "rendered workloads, or -, instead of values").conflicts(VALUE_FLAGS))
    .addOption(
      new Option("--nodes <file>", "the output of kubectl get nodes -o json, or -").conflicts([
        "kubeconfig",
        "context",
      ]),
    )
    .addOption(
      new Option("--bundle <path>", "a support bundle: a folder or a .tar.gz").conflicts([
        "nodes",
        "kubeconfig",
        "context",
      ]),
    )
    .addOption(output("text", "json", "yaml"))
    // Troubleshoot keeps 2 for a spec that cannot be loaded.
    .exitOverride(({ exitCode }) => process.exit(exitCode))
    .action(lazily(async () => (await import("./preflight.ts")).preflightCommand));
}
