import { execFileSync } from "node:child_process";
import pc from "picocolors";
import type { TestProject } from "vitest/node";
import { HOW_TO_GET_PROGRAMS, installPrograms } from "../../infra/sandbox/programs.ts";
import { startLender } from "./lender.ts";

export default async function setup(project: TestProject): Promise<() => unknown> {
  execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
  if (await installPrograms()) {
    const lender = await startLender();
    project.provide("lender", lender.url);
    return lender.stop;
  }
  const message = `SKIPPED: every test that needs a real API server, moto, Node 24 or cfn-lint.\n${HOW_TO_GET_PROGRAMS}`;
  if (process.env.CI === "true") throw new Error(`${message}\nUnder CI=true that is a failure.`);
  // Said last, where it is not scrolled away.
  return () => console.warn(pc.bold(pc.yellow(`\n${message}\n`)));
}
