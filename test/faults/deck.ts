// Which faults a run has, and when each strikes.
import { MINUTE } from "../../shared/values/time.ts";
import type { Dice } from "./dice.ts";

/** Of every thousand. Hangs and kills are few, since each costs a real timeout or a cold start. */
const SHARES = {
  "kube: reset": 74,
  "kube: reset after the write": 55,
  "kube: hang": 3,
  "kube: hang after the write": 3,
  "kube: 409": 45,
  "kube: 410 on a page": 65,
  "kube: 429": 70,
  "kube: 5xx": 85,
  "kube: 5xx after the write": 40,
  "kube: cut-off body": 70,
  "aws: throttled": 70,
  "aws: 5xx": 51,
  "aws: applied, answer lost": 80,
  "aws: hang": 4,
  "aws: entries fail under 200": 50,
  "event: twice": 60,
  "event: late": 60,
  "event: never": 60,
  "kill: before a write": 10,
  "kill: after a write": 30,
  "kill: at an AWS call": 15,
};
export type Kind = keyof typeof SHARES;
export const KINDS: Kind[] = Object.keys(SHARES).filter((kind): kind is Kind => kind in SHARES);

/** As many tries as the product's clients make. */
const TRIES = 4;
const canLast = (kind: Kind): boolean => /^(kube|aws):/.test(kind) && !/hang|409/.test(kind);

export interface Opening {
  /** The same for every repeat of a request. */
  key: string;
  /** The faults that could strike it. */
  kinds: Kind[];
  chance: number;
}

export interface Deck {
  /** Lets some more faults strike, each at a moment that suits it. */
  deal(count: number): void;
  strike(opening: Opening): Kind | undefined;
  isSpent(): boolean;
  /** Ends the faults that last. */
  calm(): void;
  /** A fault that lasts counts once. */
  struck: Kind[];
}

export function deckOf(size: number, dice: Dice, now: () => number): Deck {
  const thousand = KINDS.flatMap((kind) => Array.from({ length: SHARES[kind] }, () => kind));
  const undealt = Array.from({ length: Math.ceil(size / thousand.length) }, () => dice.shuffled(thousand))
    .flat()
    .slice(0, size);
  const hand: Kind[] = [];
  const struck: Kind[] = [];
  const lasting = new Map<string, { kind: Kind; repeats: number; until: number }>();

  /** A retry hides a lone fault, so some outlast the retries, and some several passes. */
  function prolong(key: string, kind: Kind): void {
    if (dice.chance(0.04))
      lasting.set(key, { kind, repeats: Infinity, until: now() + dice.between(2 * MINUTE, 15 * MINUTE) });
    else if (dice.chance(0.3)) lasting.set(key, { kind, repeats: TRIES - 1, until: now() + MINUTE });
  }

  return {
    deal: (count) => void hand.push(...undealt.splice(0, count)),
    strike({ key, kinds, chance }) {
      const going = lasting.get(key);
      if (going && now() < going.until && going.repeats-- > 0) return going.kind;
      const kind = hand.find((each) => kinds.includes(each));
      if (!kind || !dice.chance(chance)) return undefined;
      struck.push(...hand.splice(hand.indexOf(kind), 1));
      if (canLast(kind)) prolong(key, kind);
      return kind;
    },
    isSpent: () => struck.length === size,
    calm: () => lasting.clear(),
    struck,
  };
}
