// Which of a node's diagnoses its repair follows.
import { decidingFaults, type NodeView } from "../repair/node-view.ts";
import { isBeforeCall, type RepairProgress } from "../repair/progress.ts";
import { rebootEndOf, rebootStep } from "../steps/reboot.ts";
import { gravestOf, gravity, type RuleMatch } from "./rules.ts";

export const isOrder = ({ symptom }: RuleMatch): boolean => symptom.cause === "order";

/** A person's order comes first. */
export const diagnosisFor = (view: NodeView): RuleMatch | undefined =>
  view.overdue.find(isOrder) ?? gravestOf(decidingFaults(view), view.now);

/** Why the diagnosis takes the place of the one that the Node records, if it does. */
export function whyItTakesOver(
  diagnosis: RuleMatch,
  recorded: RepairProgress,
  { node, policy, orders, overdue, suspectOf, now }: NodeView,
): "new-order" | "order-ended" | "outranks" | undefined {
  const { order, step, steps } = recorded;
  if (isOrder(diagnosis)) {
    // An order to reboot waits until a reboot that was sent has had its time.
    const isRebooting = !isBeforeCall(recorded) && now <= rebootEndOf(recorded, node, policy);
    const isNew = order?.at !== orders.get(node.metadata.name)?.at;
    return isNew && !(isRebooting && diagnosis.steps.includes(rebootStep.name)) ? "new-order" : undefined;
  }
  if (!isBeforeCall(recorded) || step !== steps[0]) return undefined;
  if (order) return "order-ended";
  if (suspectOf(node, diagnosis.symptom)) return undefined;
  const asking = overdue.filter((match) => match.steps.includes(step));
  const isInDoubt = asking.length > 0 && asking.every(({ symptom }) => suspectOf(node, symptom));
  return isInDoubt || gravity(diagnosis) > gravity(recorded) ? "outranks" : undefined;
}
