// `plan` and `lint` on large clusters, run as a user runs them.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { execa } from "execa";
import { nodeHealthCheck, node, template } from "../../infra/sandbox/example-clusters.ts";
import { program } from "../../infra/sandbox/programs.ts";
import { report } from "./figures.ts";
import { COMMAND, nameOf, range } from "./site.ts";

export async function benchPlanning(): Promise<void> {
  const folder = mkdtempSync(`${tmpdir()}/planning-`);
  const check = nodeHealthCheck("workers", { unready: 300, reboot: 60, reprovision: 60 });
  const items = [check, template(), ...range(0, 600).map((index) => node(nameOf(index)))];
  writeFileSync(`${folder}/cluster.json`, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const { durationMs } = await execa(program("node"), [COMMAND, "plan", "-f", folder]);
  report("NHC: plan, 600 nodes", durationMs / 1000, "s");
  rmSync(folder, { recursive: true });
}
