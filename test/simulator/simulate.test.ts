import { expect, it } from "vitest";
import { BUGS } from "./command/planted.ts";
import { sourceWith } from "./command/run.ts";
import { generate } from "./generate.ts";
import { simulate } from "./simulate.ts";

it.each([7, 8])("plays seed %i the same way each time, and from its printed form", (seed) => {
  const printed = JSON.parse(JSON.stringify(generate(seed)));
  expect(simulate(printed)).toEqual(simulate(generate(seed)));
});

it.each(BUGS)("can still plant the bug: $name", (bug) => {
  expect(sourceWith(bug)).toContain(bug.wrong);
});

it("refuses to plant a bug whose place is gone", () => {
  expect(() => sourceWith({ ...BUGS[0]!, right: "no such text" })).toThrow(/cannot plant "ZoneOutage is skipped"/);
});
