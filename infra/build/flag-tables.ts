// Each command's usage, arguments and flags for the manual, in the words of its `--help`.
import { Command, type Option } from "commander";
import { addCheckingCommands } from "../../cli/checking/commands.ts";
import { addDeployingCommands } from "../../cli/deploying/commands.ts";
import { addMovingInCommands } from "../../cli/moving-in/commands.ts";
import { addOnCallCommands } from "../../cli/on-call/commands.ts";
import { clusterCommand, withStack } from "../../cli/options.ts";
import { code, table } from "./markdown.ts";

export function flagTables(): Record<string, string> {
  const program = new Command("fleet-medic");
  for (const add of [addCheckingCommands, addDeployingCommands, addMovingInCommands, addOnCallCommands]) add(program);

  const help = program.createHelp();
  const plain = (text: string): string => text.replaceAll(/[<*]/g, "\\$&");
  const rowOf = (option: Option): string[] => [
    code(option.flags),
    plain(`${option.mandatory ? "required: " : ""}${help.optionDescription(option)}`),
  ];
  const common = withStack(clusterCommand(new Command(), "any")).options.map(rowOf);
  const isCommon = (option: Option): boolean => common.some((row) => row.join() === rowOf(option).join());

  const textOf = (command: Command): string => {
    const shared = command.options.filter(isCommon).map(({ long = "" }) => code(long));
    const rows = [
      ...command.registeredArguments.map((each) => [code(each.name()), plain(each.description)]),
      ...command.options.filter((option) => !isCommon(option)).map(rowOf),
      ...(shared.length > 0 ? [[shared.join(", "), "see [Common flags](commands.md#common-flags)"]] : []),
    ];
    return table([code(help.commandUsage(command)), "Meaning"], rows);
  };
  return {
    "common flags": table(["Flag", "Meaning"], common),
    ...Object.fromEntries(program.commands.map((command) => [command.name(), textOf(command)])),
  };
}
