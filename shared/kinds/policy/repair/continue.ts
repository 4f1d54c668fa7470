// The state machine: what is due in each phase of a repair that has begun.
import { writeKey } from "../../../model/snapshot/writes.ts";
import { mapDefined } from "../../../values/collections.ts";
import { stepAfter, STEPS } from "../steps/list.ts";
import { followReboot, noteBoot } from "../steps/reboot.ts";
import { followTermination } from "../steps/replace.ts";
import type { Failed } from "../steps/step.ts";
import { beginStep } from "./begin.ts";
import { drainAndSend } from "./drain.ts";
import { blocked, givenUp, type Due } from "./due.ts";
import { finish, finishOnceWell } from "./end.ts";
import { asksFor, type NodeView } from "./node-view.ts";
import { cordoned, isBeforeCall, isRebootSent, noteProgress, type InPhase, type RepairProgress } from "./progress.ts";

function beforeCall(progress: InPhase<"cordoned" | "draining">, view: NodeView): Due {
  const { call } = STEPS[progress.step];
  const { state } = view.verdict;
  if (state === "unhealthy") return call ? drainAndSend(call, progress, view) : givenUp("it is cordoned");
  if (state !== "healthy")
    return { progress: { state: "running", detail: "it stays cordoned until it is judged healthy or unhealthy" } };
  return progress.bootId || progress.bootedAt || progress.lostCalls || !call
    ? finishOnceWell(progress, view)
    : finish(progress, "it has recovered", view);
}

function afterFailure({ failure }: Failed, progress: RepairProgress, view: NodeView): Due {
  const later = stepAfter(progress.step, progress.steps);
  return later && asksFor(later, view)
    ? beginStep(later, progress, view)
    : givenUp(view.node.spec?.unschedulable ? `${failure}, and it stays cordoned` : failure);
}

/** A call that was clearly refused in this pass did nothing, so it may be tried again. */
function afterRefusal(
  progress: Exclude<RepairProgress, InPhase<"cordoned" | "draining">>,
  view: NodeView,
): Due | undefined {
  const writes = STEPS[progress.step].call?.writes(progress.instance, view, true) ?? [];
  const [failure] = mapDefined(writes, (write) => view.failedWrites.get(writeKey(write)));
  if (!failure?.isRefusal) return undefined;
  const { drainSince, refused, refusedAt } = progress;
  // No later boot is the work of a reboot that was refused.
  const before = cordoned(isRebootSent(progress) ? { ...progress, bootId: undefined } : progress);
  const unsent: RepairProgress = drainSince ? { ...before, phase: "draining", drainSince, refused, refusedAt } : before;
  return {
    ...blocked(failure.why),
    upkeep: noteProgress(view.node, unsent, "the call was refused, and may be tried again later"),
  };
}

function dueIn(progress: RepairProgress, view: NodeView): Due {
  if (isBeforeCall(progress)) return noteBoot(progress, view) ?? beforeCall(progress, view);
  const due =
    afterRefusal(progress, view) ??
    (isRebootSent(progress) ? followReboot(progress, view) : followTermination(progress, view));
  return "failure" in due ? afterFailure(due, progress, view) : due;
}

export const continueRepair = (progress: RepairProgress, view: NodeView): Due => ({
  step: progress.step,
  ...dueIn(progress, view),
});
