// Each command is loaded only when it runs, which keeps `--help` quick.
import { Command, CommanderError } from "commander";
import packageJson from "../package.json" with { type: "json" };
import { messageOf } from "../shared/values/text.ts";
import { addCheckingCommands } from "./commands/checking.ts";
import { addDeployingCommands } from "./commands/deploying.ts";
import { addMovingInCommands } from "./commands/moving-in.ts";
import { addOnCallCommands } from "./commands/on-call.ts";
import { complain, EXIT, exitCodeFor } from "./terminal.ts";

const program = new Command("fleet-medic")
  .description(packageJson.description)
  .version(packageJson.version)
  .showHelpAfterError("(add --help for usage)")
  .exitOverride();

addCheckingCommands(program);
addDeployingCommands(program);
addMovingInCommands(program);
addOnCallCommands(program);

// A reader such as `head` may leave early, and a pass must not die of that between two writes.
process.stdout.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  else {
    complain(messageOf(error));
    process.exitCode = exitCodeFor(error);
  }
}
