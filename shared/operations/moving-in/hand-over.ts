// What adopting and handing back share. Both write with the user's own kubeconfig.
import pLimit from "p-limit";
import type { HandOver } from "../../checks/machine-health-check/hand-over.ts";
import type { KubeApi } from "../../kubernetes/api.ts";
import { describeObject, type KubeObject } from "../../objects/metadata.ts";
import { didYouMean } from "../../parsing/issues.ts";
import { runTasks } from "../../pass/writer.ts";
import type { Task } from "../../snapshot/writes.ts";
import type { ClusterOptions } from "../own-cluster.ts";
import { UsageError } from "../usage-error.ts";

export type HandOverOptions = ClusterOptions & { dryRun?: boolean };

export interface HandOverResult {
  check: string;
  result: "adopted" | "released" | "unchanged" | "refused" | "failed";
  why: string | undefined;
}

/** With no names, every check is wanted. */
export function wantedAmong(checks: KubeObject[], names: string[]): (check: KubeObject) => boolean {
  const known = checks.map(({ metadata }) => metadata.name);
  const missing = names.find((name) => !known.includes(name));
  if (missing !== undefined)
    throw new UsageError(`there is no MachineHealthCheck "${missing}"${didYouMean(missing, known)}`);
  return ({ metadata }) => names.length === 0 || names.includes(metadata.name);
}

export async function writeHandOvers(
  api: KubeApi,
  handOvers: HandOver[],
  done: "adopted" | "released",
  { dryRun }: HandOverOptions,
): Promise<HandOverResult[]> {
  return pLimit(1).map(handOvers, async ({ check: object, write, refusal, note }): Promise<HandOverResult> => {
    const check = describeObject(object);
    if (!write) return { check, result: refusal === undefined ? "unchanged" : "refused", why: refusal ?? note };
    if (dryRun) return { check, result: done, why: note };
    const task: Task = { purpose: "routine", subject: check, writes: [write] };
    const [sent] = await runTasks({ management: api }, [task], () => Infinity);
    if (sent?.outcome === "written") return { check, result: done, why: note };
    const why = sent?.outcome === "failed" ? sent.why : "it changed meanwhile; run this again";
    return { check, result: "failed", why };
  });
}
