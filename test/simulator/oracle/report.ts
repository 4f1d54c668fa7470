// What the oracle is told of a pass, and what it says when a promise is broken.
import type { Effect } from "../world/ask.ts";

/** Something that people are told of. */
export interface Episode {
  type: string;
  check?: string;
  target?: string;
  name?: string;
  place?: string;
  reason: string;
  needsPerson: boolean;
}

export interface PassReport {
  ended: "well" | "failed" | "killed" | "unread";
  writes: number;
  /** The repairs that it asked budget for. */
  tries: number;
  /** The tasks that its rounds did not get to. */
  left: number;
  wakeUp?: number;
  episodes: Episode[];
}

export interface Witness {
  saw(effect: Effect): void;
  /** The memory was stored in mid-pass. */
  stored(): void;
}

export class Violation extends Error {
  readonly rule: string;

  constructor(rule: string, message: string) {
    super(message);
    this.rule = rule;
  }
}
