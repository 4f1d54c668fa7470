import fc from "fast-check";
import { expect, it } from "vitest";
import { cut, endOf, headOf, tailOf } from "../../shared/values/cut.ts";

const characters = fc.array(fc.constantFrom("a", "é", "e\u0301", "😀", "👩‍🔧", "🇩🇪", "\r\n"), { maxLength: 30 });

it("keeps as many whole characters as fit, from either end", () => {
  fc.assert(
    fc.property(characters, fc.integer({ min: 1, max: 40 }), (all, most) => {
      const text = all.join("");
      const fitting = (parts: string[]) => (text.length <= most ? text : parts.findLast((part) => part.length <= most));
      const counts = [...all.keys()];
      expect(cut(text, most)).toBe(fitting(counts.map((count) => `${all.slice(0, count).join("")}…`)));
      expect(endOf(text, most)).toBe(fitting(counts.map((count) => `…${all.slice(all.length - count).join("")}`)));
    }),
    { seed: 14, numRuns: 500 },
  );
});

it("keeps as many whole characters as fit, with no mark", () => {
  fc.assert(
    fc.property(characters, fc.integer({ min: 0, max: 40 }), (all, most) => {
      const counts = [...all.keys(), all.length];
      const fitting = (parts: string[][]) =>
        parts.map((part) => part.join("")).findLast(({ length }) => length <= most);
      expect(headOf(all.join(""), most)).toBe(fitting(counts.map((count) => all.slice(0, count))));
      expect(tailOf(all.join(""), most)).toBe(fitting(counts.map((count) => all.slice(all.length - count))));
    }),
    { seed: 16, numRuns: 500 },
  );
});
