// What every kind of cluster has: its clocks, its API servers and the table. It knows nothing of the product.
import type { Trouble } from "../history.ts";
import { Api } from "./api.ts";
import { Table } from "./table.ts";

export class Stage {
  /** The true time, which the API servers keep. */
  now = 0;
  readonly management = new Api(() => this.now);
  readonly workload = new Api(() => this.now);
  readonly table = new Table();
  readonly troubles: Trouble[] = [];
  ourClockAhead = 0;
  /** Each counts the causes that are at work. */
  readonly ongoing = { upgrade: 0, unreachable: 0, "table-down": 0 };
  readonly #timers: { at: number; act: () => void }[] = [];

  after(delay: number, act: () => void) {
    const at = this.now + delay;
    this.#timers.splice(this.#timers.findLastIndex((timer) => timer.at <= at) + 1, 0, { at, act });
  }

  /** Differs whenever a pass could find something else. */
  get appearance() {
    const { management, workload, table, ourClockAhead, ongoing } = this;
    const ofTable = [table.orders, table.otherRepairs.length, table.memoryLosses];
    return JSON.stringify([management.version, workload.version, ofTable, ourClockAhead, ongoing]);
  }

  get nextChangeAt() {
    return this.#timers[0]?.at ?? Infinity;
  }

  makeNextChange() {
    const { at, act } = this.#timers.shift()!;
    this.now = at;
    act();
  }
}
