import { expect, it } from "vitest";
import { BUGS } from "./command/planted.ts";
import { sourceWith } from "./command/run.ts";
import { generate } from "./generate.ts";
import { simulate } from "./simulate.ts";

it("plays a seed the same way each time, and from its printed form", () => {
  const printed = JSON.parse(JSON.stringify(generate(7)));
  expect(simulate(printed)).toEqual(simulate(generate(7)));
});

it.each(BUGS)("can still plant the bug: $name", (bug) => {
  expect(sourceWith(bug)).toContain(bug.wrong);
});

it("refuses to plant a bug whose place is gone", () => {
  expect(() => sourceWith({ ...BUGS[0]!, right: "no such text" })).toThrow(/cannot plant "ZoneOutage is skipped"/);
});
