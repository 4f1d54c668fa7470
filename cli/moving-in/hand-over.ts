import { adopt } from "../../shared/operations/moving-in/adopt.ts";
import { handBackChecks } from "../../shared/operations/moving-in/hand-back.ts";
import type { HandOverOptions, HandOverResult } from "../../shared/operations/moving-in/hand-over.ts";
import { plain } from "../../shared/values/text.ts";
import type { OutputFlag, StackFlags } from "../options.ts";
import { withProgress } from "../progress.ts";
import { EXIT, printResult } from "../terminal.ts";

type HandOverFlags = HandOverOptions & OutputFlag;

function show(checks: HandOverResult[], done: "adopted" | "released", flags: HandOverFlags): number {
  const lines = checks.map(({ check, result, why }) =>
    plain(`${check}: ${flags.dryRun && result === done ? "would be " : ""}${result}${why ? `: ${why}` : ""}`),
  );
  const none = [`There is no MachineHealthCheck to be ${done}.`];
  printResult(flags, { dryRun: Boolean(flags.dryRun), checks }, lines.length > 0 ? lines : none);
  return checks.some(({ result }) => result === "refused" || result === "failed") ? EXIT.failed : EXIT.ok;
}

export const adoptCommand = async (
  cluster: string,
  names: string[],
  flags: HandOverFlags & StackFlags,
): Promise<number> => show(await adopt(cluster, names, flags, withProgress), "adopted", flags);

export const handBackCommand = async (
  cluster: string,
  names: string[],
  flags: HandOverFlags & { fleet: string },
): Promise<number> => show(await handBackChecks(cluster, names, flags), "released", flags);
