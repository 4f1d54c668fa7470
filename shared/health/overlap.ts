import { groupBy } from "../values/collections.ts";
import { describeObject, type KubeObject } from "../objects/metadata.ts";
import { RANK, type Verdict } from "./evaluator.ts";

/** A target, as far as its overlap with other checks goes. */
export interface Contender {
  verdict: Verdict;
  /** This check has asked for its repair. */
  underRepair: boolean;
  /** Another check that covers the same node, and repairs it in this one's place. */
  repairLeftTo?: KubeObject;
}

interface Checker {
  check: KubeObject;
  handedOver: boolean;
  overlaps: Set<string>;
}

export interface Claim<Of extends Checker> {
  node: string;
  of: Of;
  target: Contender;
  canRepair: boolean;
}

/** A repair under way goes on. Otherwise it falls to a check that wants one: upstream's first, since that acts anyway. */
const precedence = ({ of, target, canRepair }: Claim<Checker>): number =>
  (target.underRepair ? 0 : 16) + RANK[target.verdict.state] * 4 + (canRepair ? 0 : 2) + (of.handedOver ? 1 : 0);

/** Gives each node that several checks cover one verdict, the worst, and one repairer. Returns the checks to count again. */
export function settleNodeOverlaps<Of extends Checker>(claims: Claim<Of>[]): Set<Of> {
  const changed = new Set<Of>();
  for (const rivals of groupBy(claims, ({ node }) => node).values()) {
    if (rivals.length < 2) continue;
    const [winner, ...losers] = rivals.toSorted((a, b) => precedence(a) - precedence(b));
    if (!winner) continue;
    for (const { of, target } of losers) {
      target.repairLeftTo = winner.of.check;
      of.overlaps.add(describeObject(winner.of.check));
      winner.of.overlaps.add(describeObject(of.check));
    }
    // What we write never rests on a check that is not ours.
    for (const peers of groupBy(rivals, ({ of }) => of.handedOver).values()) {
      const worst = peers.map(({ target }) => target.verdict).reduce((a, b) => (RANK[b.state] < RANK[a.state] ? b : a));
      if (worst.state === "not-judged") continue;
      for (const { of, target } of peers.filter(
        (peer) => peer.target.verdict.state !== worst.state && peer.target.verdict.state !== "not-judged",
      )) {
        target.verdict = worst;
        changed.add(of);
      }
    }
  }
  return changed;
}
