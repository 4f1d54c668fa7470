/** When each repair of the last hour began, by its ID. */
export type Ledger = Record<string, number>;

export type Ledgers = { cluster: Ledger; fleet: Ledger } | { failure: string };

/** One repair's place in the ledgers, with the limit of each. A limit that is absent is switched off. */
export interface Reservation {
  id: string;
  cluster: number | undefined;
  fleet: number | undefined;
}
