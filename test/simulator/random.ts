import { createHash } from "node:crypto";

/** The same seed always gives the same draws. */
export class Random {
  readonly #bytes: Buffer;
  #used = 0;

  constructor(seed: number) {
    this.#bytes = createHash("shake128", { outputLength: 2048 }).update(String(seed)).digest();
  }

  /** Both ends are included. */
  from(least: number, most: number) {
    return least + (this.#bytes.readUInt32LE(4 * this.#used++) % (most - least + 1));
  }

  chance(share: number) {
    return this.from(0, 9999) < share * 10_000;
  }

  pick<const T>(...choices: T[]): T {
    return choices[this.from(0, choices.length - 1)]!;
  }
}
