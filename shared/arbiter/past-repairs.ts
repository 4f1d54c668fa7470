// The repairs that have begun lately. They are learnt by looking, so that a killed pass loses none that still runs.
import type { Proposal } from "../checks/proposal.ts";
import { subjectOf, type Target } from "../checks/target.ts";
import { hasCause, knownOnsetOf, type Verdict } from "../health/evaluator.ts";
import { digest } from "../objects/metadata.ts";
import type { Ledger } from "../snapshot/budget.ts";
import { groupBy } from "../values/collections.ts";
import { timeOf } from "../values/time.ts";
import type { PastRepair } from "./memory.ts";

/** The same for every try at a target's next repair, so that repeating a pass spends no budget twice. */
export function nextRepairId(target: Target, cluster: string, ofTarget: PastRepair[] = []): string {
  return `r${digest(15, cluster, subjectOf(target), target.object.metadata.uid, ofTarget.at(-1)?.at)}`;
}

/** An entry from before the fault began paid for an earlier repair, of which killed passes left no memory. */
export function unspentId(id: string, verdict: Verdict, ledger: Ledger): string {
  const isSpent = (ledger[id] ?? Infinity) < (knownOnsetOf(verdict) ?? -Infinity);
  return isSpent ? unspentId(`r${digest(15, id)}`, verdict, ledger) : id;
}

export function rememberRepairs(
  before: PastRepair[],
  proposals: Proposal[],
  cluster: string,
  from: number,
): PastRepair[] {
  const bySubject = groupBy(before, ({ subject }) => subject);
  for (const proposal of proposals) {
    const { target, running } = proposal;
    const [subject, { nodeName, pool, object }] = [subjectOf(target), target];
    const past = bySubject.get(subject) ?? [];
    if (!running || past.some(({ occasion }) => occasion === running.occasion)) continue;
    const repair = {
      id: nextRepairId(target, cluster, past),
      subject,
      occasion: running.occasion,
      at: running.since,
      node: nodeName,
      failedStart: nodeName === undefined ? { pool, born: timeOf(object.metadata.creationTimestamp) } : undefined,
      wasAnnotated: hasCause(proposal.verdict, "annotation") || undefined,
    };
    bySubject.set(subject, [...past, repair]);
  }
  return [...bySubject.values()].flat().filter(({ at }) => at > from);
}
