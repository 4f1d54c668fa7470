// A pass's dealings with the stop switch and the budgets. What cannot be read becomes a value that holds repairs.
import type { Reservation } from "../arbiter/brakes/pace.ts";
import type { Guards } from "../snapshot/controls.ts";
import { messageOf } from "../values/text.ts";
import type { Store } from "./store.ts";

const FLEET = "fleet";
const ledgerOf = (cluster: string): string => `cluster/${cluster}`;
const failed = (error: unknown): { failure: string } => ({ failure: messageOf(error) });

export const readControls = (store: Store): Promise<Guards["controls"]> =>
  store.controls().then((items) => ({ items }), failed);

export const readLedgers = (store: Store, cluster: string): Promise<Guards["ledgers"]> =>
  Promise.all([store.ledger(ledgerOf(cluster)), store.ledger(FLEET)]).then(
    ([own, fleet]) => ({ cluster: own, fleet }),
    failed,
  );

/** The budget that one pass has taken. */
export class Purse {
  readonly #store: Store;
  readonly #cluster: string;
  readonly #taken = new Map<string, string>();
  #failure: { failure: string } | undefined;

  constructor(store: Store, cluster: string) {
    this.#store = store;
    this.#cluster = cluster;
  }

  has(subject: string): boolean {
    return this.#taken.has(subject);
  }

  async ledgers(): Promise<Guards["ledgers"]> {
    return this.#failure ?? readLedgers(this.#store, this.#cluster);
  }

  /** In order, up to the first that is refused. */
  async reserve(wanted: [subject: string, Reservation][]): Promise<void> {
    const take = async (ledger: string, id: string, limit: number | undefined): Promise<boolean> =>
      limit === undefined || this.#store.reserve(ledger, id, Date.now(), limit);
    try {
      for (const [subject, { id, cluster, fleet }] of wanted) {
        if (!(await take(FLEET, id, fleet))) return;
        if (!(await take(ledgerOf(this.#cluster), id, cluster))) return await this.#store.refund(FLEET, id);
        this.#taken.set(subject, id);
      }
    } catch (error) {
      this.#failure = failed(error);
    }
  }

  /** Gives back what was taken for repairs that did not start. If that fails, it lapses within the hour. */
  async refund(isUnspent: (subject: string) => boolean): Promise<void> {
    for (const [subject, id] of [...this.#taken].filter(([each]) => isUnspent(each))) {
      this.#taken.delete(subject);
      await Promise.allSettled([FLEET, ledgerOf(this.#cluster)].map((ledger) => this.#store.refund(ledger, id)));
    }
  }
}
