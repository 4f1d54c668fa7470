// Several checks may select one machine. It gets one verdict, and one check repairs it.
import { type Check, isActive, type Target } from "../checks/target.ts";
import { RANK, type Verdict } from "../health/evaluator.ts";
import { groupBy, indexBy } from "../values/collections.ts";

export interface Overlap {
  /** Of all checks, active or not. */
  targetsOf(this: void, machine: string): Target[];
  verdictOf(this: void, target: Target): Verdict;
  /** The other active checks that share a machine with this one. */
  sharersOf(this: void, check: Check): Check[];
}

const worstOf = (targets: Target[]): Verdict =>
  targets.map(({ ownVerdict }) => ownVerdict).reduce((a, b) => (RANK[b.state] < RANK[a.state] ? b : a));

function sharedVerdicts(targets: Target[]): [Target, Verdict][] {
  // What we write never rests on a check that is not ours.
  return [...groupBy(targets, ({ check }) => check.handedOver).values()].flatMap((peers) => {
    const worst = worstOf(peers);
    return peers.flatMap((target): [Target, Verdict][] => {
      const own = target.ownVerdict.state;
      // An object that one check cannot judge is judged only by a check that selects that very object.
      const verdict = own === "not-judged" ? worstOf(peers.filter(({ object }) => object === target.object)) : worst;
      return verdict.state === own || verdict.state === "not-judged" ? [] : [[target, verdict]];
    });
  });
}

export function findOverlap(targets: Target[]): Overlap {
  const byMachine = groupBy(targets, ({ machine }) => machine);
  const shared = [...byMachine.values()]
    .filter((group) => group.length > 1)
    .map((group) => group.filter(({ check }) => isActive(check)));
  const verdicts = new Map(shared.flatMap(sharedVerdicts));
  // Thousands of machines are shared by the same few sets of checks.
  const sets = [
    ...indexBy(shared, (group) =>
      group.map(({ check }) => check.object.kind + check.object.metadata.name).join(),
    ).values(),
  ].map((group) => group.map(({ check }) => check));
  return {
    targetsOf: (machine) => byMachine.get(machine) ?? [],
    verdictOf: (target) => verdicts.get(target) ?? target.ownVerdict,
    sharersOf: (check) =>
      [...new Set(sets.filter((set) => set.includes(check)).flat())].filter((each) => each !== check),
  };
}
