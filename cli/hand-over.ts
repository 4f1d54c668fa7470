// What `adopt` and `release` share. Both write with the user's own kubeconfig.
import type { KubeApi } from "../shared/kubernetes/api.ts";
import type { HandOver } from "../shared/checks/machine-health-check/hand-over.ts";
import { describeObject, type KubeObject } from "../shared/objects/metadata.ts";
import { didYouMean } from "../shared/parsing/issues.ts";
import { runTasks } from "../shared/pass/writer.ts";
import { EXIT, plain, print, printJson, UsageError } from "./terminal.ts";

export interface HandOverFlags {
  kubeconfig?: string;
  context?: string;
  dryRun?: boolean;
  output: "text" | "json";
}

/** With no names, every check is wanted. */
export function wantedAmong(checks: KubeObject[], names: string[]): (check: KubeObject) => boolean {
  const known = checks.map(({ metadata }) => metadata.name);
  const missing = names.find((name) => !known.includes(name));
  if (missing !== undefined)
    throw new UsageError(`there is no MachineHealthCheck "${missing}"${didYouMean(missing, known)}`);
  return ({ metadata }) => names.length === 0 || names.includes(metadata.name);
}

async function carryOut(
  api: KubeApi,
  { check, write, refusal, note }: HandOver,
  done: string,
  dryRun: boolean | undefined,
) {
  const row = (result: string, why: string | undefined) => ({ check: describeObject(check), result, why });
  if (!write) return refusal === undefined ? row("unchanged", note) : row("refused", refusal);
  if (dryRun) return row(done, note);
  const [result] = await runTasks(
    { management: api },
    [{ purpose: "routine", subject: describeObject(check), writes: [write] }],
    () => Infinity,
  );
  if (result?.outcome === "written") return row(done, note);
  return row("failed", result?.outcome === "failed" ? result.why : "it changed meanwhile; run this again");
}

export async function finishHandOver(
  api: KubeApi,
  handOvers: HandOver[],
  done: "adopted" | "released",
  { dryRun, output }: HandOverFlags,
): Promise<number> {
  const checks = [];
  for (const handOver of handOvers) checks.push(await carryOut(api, handOver, done, dryRun));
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
