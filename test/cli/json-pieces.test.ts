import fc from "fast-check";
import { expect, it } from "vitest";
import { jsonPieces } from "../../cli/checking/json-pieces.ts";

it("gives the text of JSON.stringify, at whatever depth it is cut", () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.nat(5), (inner, depth) => {
      const value = { absent: undefined, inner, empty: { absent: undefined } };
      expect([...jsonPieces(value, depth)].join("")).toBe(JSON.stringify(value, undefined, 2));
    }),
    { seed: 1, numRuns: 500 },
  );
});
