import { wakeUpFor } from "../../health/evaluator.ts";
import { type Upkeep, upkeepOf } from "../../snapshot/writes.ts";
import { earliest, timestamp } from "../../values/time.ts";
import type { CheckRecord, StepProgress } from "../kind.ts";
import type { Replacement } from "../known-checks.ts";
import type { Decision } from "../proposal.ts";
import { subjectOf, type Target } from "../target.ts";
import type { PolicyCheck } from "./judge.ts";
import { noteProgress } from "./progress.ts";
import type { PolicyProposal } from "./propose.ts";

function ladderOf({
  target: {
    check: { policy },
  },
  move: { step, ends, progress },
  steps,
  running,
}: PolicyProposal): StepProgress[] | undefined {
  const at = step === undefined ? 0 : steps.indexOf(step);
  if (steps.length === 0) return undefined;
  return steps.map((each, index) => {
    const hasEnded = index < at || (index === at && progress?.state === "given-up");
    const isRunning = index === at && running !== undefined && !hasEnded;
    return {
      kind: each,
      template: policy.name,
      timeout: each === "cordon" ? undefined : policy.timeouts[each],
      state: hasEnded ? "ended" : isRunning ? "running" : "waiting",
      ends: isRunning && ends !== undefined ? timestamp(ends) : undefined,
    };
  });
}

function upkeepFor({ target, move, recorded }: PolicyProposal, decision: Decision | undefined): Upkeep[] {
  // Pods get the drain's whole time once a hold is lifted.
  const isPaused = decision?.is === "held" && target.node && recorded?.drainSince && !recorded.sentAt;
  const write =
    isPaused && target.node
      ? noteProgress(target.node, { ...recorded, drainSince: undefined }, "the drain is held")
      : move.upkeep;
  return upkeepOf("progress", subjectOf(target), [write]);
}

export function recordPolicy(
  check: PolicyCheck,
  proposals: PolicyProposal[],
  replacements: Replacement[],
  decisionOn: (target: Target) => Decision | undefined,
): CheckRecord[] {
  if (check.standing.state === "deleted" && proposals.length === 0) return [];
  return [
    {
      check,
      targets: proposals.map((proposal) => {
        const { target, move } = proposal;
        return { target, progress: move.progress, step: move.step, ladder: ladderOf(proposal) };
      }),
      warnings: [],
      upkeep: proposals.flatMap((proposal) =>
        proposal.recorded ? upkeepFor(proposal, decisionOn(proposal.target)) : [],
      ),
      notices: [],
      wakeUp: earliest(proposals.flatMap(({ verdict, move }) => [wakeUpFor(verdict), move.wakeUp])),
      requestTypes: [],
      replacements,
    },
  ];
}
