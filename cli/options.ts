import { type Command, Option } from "commander";
import type { StackLocation } from "../shared/aws/stack.ts";

export interface OutputFlag {
  output: "text" | "json";
}
export type StackFlags = StackLocation & OutputFlag;

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const output = (...formats: [string, ...string[]]): Option =>
  new Option("-o, --output <format>", "output format").choices(formats).default(formats[0]);

export const fleetFile = (): Option =>
  new Option("--fleet <file>", "the fleet file").env("FLEET_FILE").default("fleet.yaml");

export const withKubeconfig = (command: Command): Command =>
  command
    .option("--kubeconfig <file>", "kubeconfig file (default: $KUBECONFIG, or ~/.kube/config)")
    .option("--context <name>", "kubeconfig context");

export const withStack = (command: Command): Command =>
  command
    .addOption(new Option("--stage <stage>", "the deployed stack's stage").env("FLEET_MEDIC_STAGE").default("dev"))
    .option("--region <region>", "its AWS region (default: as the AWS SDK finds it)");

export const clusterCommand = (program: Command, name: string): Command =>
  withKubeconfig(program.command(name))
    .option("-n, --namespace <name>", "look in this namespace only (default: all)")
    .addOption(output("text", "json"));

export const stackCommand = (program: Command, name: string): Command =>
  withStack(program.command(name)).addOption(output("text", "json"));

/** Each command is loaded only when it runs, which keeps `--help` quick. */
export const lazily =
  <Args extends unknown[]>(load: () => Promise<(...args: Args) => Promise<number>>) =>
  async (...args: Args): Promise<void> => {
    const command = await load();
    process.exitCode = await command(...args);
  };
