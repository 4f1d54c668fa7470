// Runs a page of the manual as it is written. An output block lists lines, or parts of lines, that its commands must print.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { execa } from "execa";
import pRetry from "p-retry";
import { afterAll, beforeAll, expect, it } from "vitest";
import { projectRoot } from "../../infra/build/bundling.ts";
import { eventually } from "../../infra/sandbox/daemon.ts";

/** Without what differs from run to run. */
const steady = (text: string) =>
  text
    .replace(/\d{4}-[\dT:-]+Z/g, "TIME")
    .replace(/\w+ ago/g, "AGO")
    .replace(/ +/g, " ");

/** Declares a test for each block of commands. `journey` names the fleet-medic commands that the page goes through. */
export function followPage(file: string, sandboxFlag: string, journey: string): void {
  const page = readFileSync(path.join(projectRoot, file), "utf8");
  const steps = [...page.matchAll(/```sh\n([^`]+)```(?:\n\n```\n([^`]+)```)?/g)].map(([, commands, output]) => [
    commands!.trim(),
    output ?? "",
  ]);
  let cwd: string;
  let stop: () => Promise<unknown>;

  beforeAll(async () => {
    cwd = mkdtempSync(path.join(tmpdir(), "fleet-medic-journey-"));
    const [tsx, main] = ["node_modules/.bin/tsx", "infra/sandbox/main.ts"].map((file) => path.join(projectRoot, file));
    const sandbox = execa(tsx!, [main!, sandboxFlag], { cwd, reject: false });
    stop = () => (sandbox.kill("SIGINT"), sandbox);
    await eventually(async () => expect(existsSync(path.join(cwd, ".sandbox/env"))).toBe(true));
  });
  afterAll(async () => {
    await stop?.();
    rmSync(cwd, { recursive: true, force: true });
  });

  it(`goes through ${journey}`, () => {
    const commands = steps.flatMap(([text]) => [...text!.matchAll(/^fleet-medic ([\w-]+)/gm)].map(([, name]) => name));
    expect([...new Set(commands)].join(" ")).toBe(journey);
  });

  it.each(steps)("%s", async (commands, output) => {
    const run = async () => {
      const script = `set -e -o pipefail; . .sandbox/env\n${commands}`;
      const { exitCode, all } = await execa("bash", ["-c", script], {
        cwd,
        env: { HOME: cwd },
        all: true,
        reject: false,
      });
      expect(exitCode, all).toBe(0);
      for (const line of steady(output).trim().split("\n")) expect(steady(all)).toContain(line);
    };
    await pRetry(run, { retries: 40, factor: 1, minTimeout: 2000 });
  });
}
