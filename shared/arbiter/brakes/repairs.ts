// The repairs that have begun lately. They are learnt by looking, so that a killed pass loses none that still runs.
import { onsetOf } from "../../health/evaluator.ts";
import { groupBy } from "../../values/collections.ts";
import type { Ledger } from "../../snapshot/controls.ts";
import { digest } from "../../objects/metadata.ts";
import { HOUR, timeOf } from "../../values/time.ts";
import type { Case, Scene } from "./brake.ts";
import type { PastRepair } from "./memory.ts";

/** The same for every try at a target's next repair, so that repeating a pass spends no budget twice. */
export function nextRepairId({ subject, target }: Case, cluster: string, ofTarget: PastRepair[] = []): string {
  return `r${digest(15, cluster, subject, target.metadata.uid, ofTarget.at(-1)?.at)}`;
}

/**
 * An entry from before the fault began paid for an earlier repair, of which killed passes left no memory. A fault with
 * no timer has no known beginning.
 */
export function unspentId(id: string, target: Case, ledger: Ledger): string {
  const { verdict } = target;
  const isTimed = verdict.state === "unhealthy" && verdict.symptoms.every(({ timeout }) => timeout);
  const isSpent = isTimed && (ledger[id] ?? Infinity) < onsetOf(verdict.symptoms);
  return isSpent ? unspentId(`r${digest(15, id)}`, target, ledger) : id;
}

export function rememberRepairs(
  before: PastRepair[],
  cases: Case[],
  { cluster, settings, now }: Pick<Scene, "cluster" | "settings" | "now">,
): PastRepair[] {
  const bySubject = groupBy(before, ({ subject }) => subject);
  for (const each of cases) {
    const { subject, repair, nodeName, pool, target } = each;
    const past = bySubject.get(subject) ?? [];
    if (!repair || past.some(({ occasion }) => occasion === repair.occasion)) continue;
    const id = nextRepairId(each, cluster, past);
    const failedStart = nodeName === undefined ? { pool, born: timeOf(target.metadata.creationTimestamp) } : undefined;
    bySubject.set(subject, [
      ...past,
      { id, subject, occasion: repair.occasion, at: repair.since, node: nodeName, failedStart },
    ]);
  }
  const keptFor = Math.max(HOUR, settings.repairLoop?.within ?? 0);
  return [...bySubject.values()].flat().filter(({ at }) => now < at + keptFor);
}
