import type { Host } from "../../world/host.ts";
import type { Bound, Facts, Start } from "../facts.ts";
import type { Episode } from "../report.ts";

export interface Held {
  host: Host;
  episode: Episode;
}

/** One brake's promise. No repair starts where it `sure`ly holds, and it is named only where that is `possible`. */
export interface Rule {
  name: string;
  releasedBy: ("node" | "zone" | "pool")[];
  firstStepsOnly?: boolean;
  /** The longest that it may hold with no wake-up set, if time alone lifts it. */
  wakesWithin?: number;
  holds(bound: Bound, host: Host, start?: Start): boolean;
  /** A pass has read the cluster, with a good clock. */
  looked?(): void;
  /** What that pass saw is now in the memory. `held` is absent if the pass has not ended. */
  stored?(held?: Held[], endedWell?: boolean): void;
  unread?(): void;
  /** A pass has read the cluster, with a wrong clock. */
  skewed?(): void;
  forgot?(): void;
}

export type RulesOf = (facts: Facts) => Rule[];

export const limitOf = ({ percent, atLeast }: { percent: number; atLeast: number }, size: number) =>
  Math.max(atLeast, Math.floor((percent * size) / 100));
