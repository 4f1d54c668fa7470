import { execa } from "execa";
import { expect, it } from "vitest";

it("keeps every promise through the seeded histories", { timeout: 600_000 }, async () => {
  const { stdout, exitCode } = await execa("npm", ["run", "--silent", "simulate"], { reject: false });
  expect(exitCode, stdout).toBe(0);
  // A run in which nothing happens would pass too.
  expect(stdout).toMatch(/[1-9][\d,]{3,} {2}repairs/);
  expect(stdout).toMatch(/ 250 {2}of them under a policy/);
  expect(stdout.match(/holds by/g)?.length).toBeGreaterThanOrEqual(10);
});
