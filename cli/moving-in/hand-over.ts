import { adopt } from "../../shared/operations/moving-in/adopt.ts";
import { handBackChecks } from "../../shared/operations/moving-in/hand-back.ts";
import type { HandOverOptions, HandOverResult } from "../../shared/operations/moving-in/hand-over.ts";
import { plain } from "../../shared/values/text.ts";
import type { OutputFlag, StackFlags } from "../options.ts";
import { withProgress } from "../progress.ts";
import { EXIT, print, printJson } from "../terminal.ts";

type HandOverFlags = HandOverOptions & OutputFlag;

function show(checks: HandOverResult[], done: "adopted" | "released", { dryRun, output }: HandOverFlags): number {
  if (output === "json") printJson({ version: 1, dryRun: Boolean(dryRun), checks });
  else if (checks.length === 0) print([`There is no MachineHealthCheck to be ${done}.`]);
  else
    print(
      checks.map(({ check, result, why }) =>
        plain(`${check}: ${dryRun && result === done ? "would be " : ""}${result}${why ? `: ${why}` : ""}`),
      ),
    );
  return checks.some(({ result }) => result === "refused" || result === "failed") ? EXIT.failed : EXIT.ok;
}

export const adoptCommand = async (
  cluster: string,
  names: string[],
  flags: HandOverFlags & StackFlags,
): Promise<number> => show(await adopt(cluster, names, flags, withProgress), "adopted", flags);

export const releaseCommand = async (
  cluster: string,
  names: string[],
  flags: HandOverFlags & { fleet: string },
): Promise<number> => show(await handBackChecks(cluster, names, flags), "released", flags);
