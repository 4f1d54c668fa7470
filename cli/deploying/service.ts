// `init` and `build`.
import path from "node:path";
import { writeArtifacts } from "../../shared/operations/deploying/build.ts";
import { writeServiceFolder } from "../../shared/operations/deploying/init.ts";
import { plain } from "../../shared/values/text.ts";
import type { OutputFlag } from "../options.ts";
import { EXIT, print, printResult } from "../terminal.ts";

interface BuildFlags {
  fleet: string;
  secretPrefix?: string;
}

/** This runs bundled, from dist/. */
const packageDir = path.dirname(import.meta.dirname);

export async function initCommand(dir: string, flags: OutputFlag): Promise<number> {
  const files = await writeServiceFolder(packageDir, dir);
  printResult(flags, { dir, files }, [
    plain(`Wrote ${files.join(", ")} to ${dir}. List your clusters in fleet.yaml, and then, in that folder:`),
    "  npm install",
    "  npm run deploy -- --stage prod --region REGION",
  ]);
  return EXIT.ok;
}

export async function buildCommand({ fleet: fleetFile, secretPrefix }: BuildFlags): Promise<number> {
  const notes = await writeArtifacts({ packageDir, serviceDir: ".", fleetFile, secretPrefix });
  print([...notes, plain(`Wrote .build/ for ${fleetFile}.`)]);
  return EXIT.ok;
}
