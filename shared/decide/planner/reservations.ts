import type { Reservation } from "../../model/snapshot/budget.ts";
import { startsRepair, type Task } from "../../model/snapshot/writes.ts";
import { indexBy } from "../../values/collections.ts";
import type { WriteResult } from "./write-results.ts";

/** A write with no clear answer may have been made, and a conflict may be a racing pass's start. */
const mayHaveStartedRepair = (result: WriteResult | undefined): boolean =>
  result !== undefined && startsRepair(result.write) && !(result.outcome === "failed" && result.isRefusal);

/** The budget that one pass has taken. It is given back for each repair that surely did not start. */
export class BudgetReservations {
  readonly #held = new Map<string, Reservation>();
  readonly #spent = new Set<string>();

  isReserved({ reservation }: Task): boolean {
    return !reservation || this.#held.has(reservation.id);
  }

  missingFor(tasks: Task[]): Reservation[] {
    return tasks.flatMap((task) => (!this.isReserved(task) && task.reservation) || []);
  }

  add(reservations: Reservation[]): void {
    for (const reservation of reservations) this.#held.set(reservation.id, reservation);
  }

  /** Notes which of these repairs may have started, and gives up the reservations of those that failed before that. */
  settle(tasks: Task[], results: WriteResult[]): Reservation[] {
    const resultOf = indexBy(results, ({ write }) => write);
    return tasks.flatMap(({ writes, reservation }) => {
      const outcomes = writes.map((write) => resultOf.get(write));
      if (!reservation) return [];
      if (outcomes.some(mayHaveStartedRepair)) this.#spent.add(reservation.id);
      if (this.#spent.has(reservation.id) || !outcomes.some((result) => result?.outcome === "failed")) return [];
      this.#held.delete(reservation.id);
      return reservation;
    });
  }

  unused(): Reservation[] {
    return [...this.#held.values()].filter(({ id }) => !this.#spent.has(id));
  }
}
