// Bugs that the simulator must catch. Each replaces text in the bundle, and never in the source.
export interface Bug {
  name: string;
  /** In `shared/`. It must have `right` exactly once. */
  file: string;
  right: string;
  wrong: string;
}

export const BUGS: Bug[] = [
  {
    name: "ZoneOutage is skipped",
    file: "decide/brakes/outage.ts",
    right: "zones.size < 2",
    wrong: "true",
  },
  {
    name: "a check has one slot too many",
    file: "decide/brakes/too-many-in-flight.ts",
    right: "repairs.size < limit",
    wrong: "repairs.size <= limit",
  },
  {
    name: "HourlyBudget sets no wake-up",
    file: "decide/brakes/hourly-budget.ts",
    right: "until: blocking + HOUR",
    wrong: "until: undefined",
  },
  {
    name: "a node's loop holds one repair late",
    file: "decide/brakes/repair-loop.ts",
    right: "count.node >= times",
    wrong: "count.node > times",
  },
  {
    name: "memory is keyed by name",
    file: "decide/memory/times.ts",
    right: "metadata.uid?.slice(-8)",
    wrong: "metadata.name",
  },
  {
    name: "stops are not read again before a repair",
    file: "decide/planner/rounds.ts",
    right: "{ ...snapshot, ...answer.read }",
    wrong: "{ ...snapshot, ...answer.read, controls: snapshot.controls }",
  },
  {
    name: "control-plane nodes do not take turns",
    file: "decide/arbiter/decide.ts",
    right: "turn.waitOf(proposal)",
    wrong: "undefined",
  },
  {
    name: "a clock that is ahead goes unnoticed",
    file: "decide/brakes/clock-skew.ts",
    right: "Math.abs(clockSkew)",
    wrong: "clockSkew",
  },
  {
    name: "Recovering never ends",
    file: "decide/brakes/recovering.ts",
    right: "outage.endedAt ?? now",
    wrong: "now",
  },
  {
    name: "the newest fault goes first",
    file: "decide/arbiter/view.ts",
    right: "a.age - b.age",
    wrong: "b.age - a.age",
  },
  {
    name: "a policy lifts another's cordon",
    file: "kinds/policy/repair/end.ts",
    right: "endRepair(node, progress, why)",
    wrong: "endRepair(node, { ...progress, isOurCordon: true }, why)",
  },
  {
    name: "a policy does not wait for a disruption budget",
    file: "kinds/policy/repair/pods-left.ts",
    right: "mustLeave(pod) && (isReachable",
    wrong: "mustLeave(pod) && !pod.keptBecause && (isReachable",
  },
  {
    name: "a policy repeats a call whose answer was lost",
    file: "kinds/policy/repair/continue.ts",
    right: "failure?.isRefusal",
    wrong: "failure",
  },
  {
    name: "BrokenDetector forgets the nodes that were repaired",
    file: "decide/memory/sightings.ts",
    right: "now < at + keptFor",
    wrong: "false",
  },
  {
    name: "a repeat offender is rebooted again",
    file: "kinds/policy/diagnosis/instances.ts",
    right: "since < at + skipWindow(policy)",
    wrong: "since > at + skipWindow(policy)",
  },
  {
    name: "an order never expires",
    file: "kinds/policy/diagnosis/orders.ts",
    right: " && now < until",
    wrong: " && true",
  },
  {
    name: "an old repair goes on without a slot",
    file: "decide/arbiter/apply-brakes.ts",
    right: "proposal.next ? goesOnInSlot(proposal, view.now) : isUnderWay(proposal)",
    wrong: "isUnderWay(proposal)",
  },
  {
    name: "a lost termination is not sent again",
    file: "kinds/policy/steps/replace.ts",
    right: "now > sentAt + LOST_AFTER",
    wrong: "false",
  },
  {
    name: "a termination that happened is taken for lost",
    file: "kinds/policy/steps/replace.ts",
    right: "!isTerminating(instance.name, group?.name, state)",
    wrong: "true",
  },
  {
    name: "a local volume is destroyed",
    file: "kinds/policy/guards/local-volume.ts",
    right: "volumes.length === 0",
    wrong: "true",
  },
  {
    name: "volumes that cannot be listed count as none",
    file: "kinds/policy/guards/volumes-unreadable.ts",
    right: "failure !== undefined",
    wrong: "false",
  },
  {
    name: "a pod with no controller is evicted",
    file: "kinds/policy/guards/protected-pods.ts",
    right: 'controllerOf(pod) ? undefined : "no controller"',
    wrong: "undefined",
  },
  {
    name: "a Ready node's budget is passed when the drain times out",
    file: "kinds/policy/repair/pods-left.ts",
    right: " && view.now >= downFrom(view)",
    wrong: " && true",
  },
  {
    name: "a node that a person cordoned is repaired",
    file: "kinds/policy/guards/others-cordon.ts",
    right: "recorded?.isOurCordon ||",
    wrong: "true ||",
  },
  {
    name: "needsApproval lets the drain go ahead",
    file: "kinds/policy/guards/needs-approval.ts",
    right: "blocks: DRAIN_AND_ALL_AFTER",
    wrong: 'blocks: ["reboot", "destroy"]',
  },
  {
    name: "an approval covers what was not shown",
    file: "kinds/policy/guards/ask.ts",
    right: "[...shown, ...about]",
    wrong: "[...shown]",
  },
  {
    name: "every node is in one pool",
    file: "kinds/policy/repair/cloud-facts.ts",
    right: "if (labelled !== undefined || id === undefined || !cloud) return { pool: labelled ?? policy };",
    wrong: "if (true) return { pool: policy };",
  },
  {
    name: "any group's Node is taken for the replacement",
    file: "kinds/policy/repair/replacements.ts",
    right: "member.id === id",
    wrong: "true",
  },
  {
    name: "RepairLoop ignores a policy's pool",
    file: "kinds/policy/judge.ts",
    right: "countsByPool: true",
    wrong: "countsByPool: false",
  },
  {
    name: "a common cause takes Ready nodes out of service",
    file: "decide/brakes/common-cause/brake.ts",
    right: "if (isReady(target.node))",
    wrong: "if (false)",
  },
  {
    name: "a common cause has many trials at once",
    file: "decide/brakes/common-cause/brake.ts",
    right: "if (!trial ||",
    wrong: "if (true ||",
  },
  {
    name: "a common cause goes on after a failed trial",
    file: "decide/brakes/common-cause/brake.ts",
    right: "if (failure) return",
    wrong: "if (false) return",
  },
  {
    name: "a common cause goes on before a new node is healthy",
    file: "decide/brakes/common-cause/pools.ts",
    right: "if (!terminated) return false;",
    wrong: "return false;",
  },
  {
    name: "a common cause is tried in every cluster",
    file: "decide/brakes/common-cause/brake.ts",
    right: "if (isFleetWide) return [",
    wrong: "if (false) return [",
  },
  {
    name: "a day has one termination too many",
    file: "decide/brakes/daily-replacements.ts",
    right: "destroyed.size < most",
    wrong: "destroyed.size <= most",
  },
  {
    name: "a new node gets no time to start",
    file: "kinds/policy/diagnosis/timing.ts",
    right: "start + duration(startup).ms",
    wrong: "start",
  },
  {
    name: "an earlier fault uses up a later one's wait",
    file: "kinds/policy/diagnosis/waits.ts",
    right: "earlier.length > 0 && fault.steps.length > 0",
    wrong: "false",
  },
  {
    name: "a reboot that works pages",
    file: "decide/memory/first-seen.ts",
    right: "if (proposal.running) return [];",
    wrong: 'if (proposal.running) return { reason: "TimerRestarted", text: "" };',
  },
  {
    name: "Karpenter is thought to owe a new Node",
    file: "kinds/policy/repair/replacements.ts",
    right: 'if (nodePool !== undefined) return "Karpenter";',
    wrong: "if (nodePool !== undefined) return undefined;",
  },
  {
    name: "Karpenter gets no deadline",
    file: "kinds/policy/steps/replace.ts",
    right: "...(isForced ?",
    wrong: "...(false ?",
  },
  {
    name: "Karpenter is raced for a retirement",
    file: "kinds/policy/diagnosis/signals.ts",
    right: "!isKarpenters || reason",
    wrong: "true || reason",
  },
  {
    name: "a Node is to be deleted behind a lifecycle hook",
    file: "kinds/policy/steps/replace.ts",
    right: 'instance?.found?.state === "terminated" ||',
    wrong: "true ||",
  },
  {
    name: "a retirement that will be missed pages nobody",
    file: "decide/arbiter/alerts.ts",
    right: "due: dueAt - DAY",
    wrong: "due: dueAt + DAY",
  },
];
