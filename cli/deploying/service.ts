// `init` and `build`.
import path from "node:path";
import { writeArtifacts } from "../../shared/operations/deploying/build.ts";
import { writeServiceFolder } from "../../shared/operations/deploying/init.ts";
import { plain } from "../../shared/values/text.ts";
import type { OutputFlag } from "../options.ts";
import { EXIT, print, printJson } from "../terminal.ts";

interface BuildFlags {
  fleet: string;
  secretPrefix?: string;
}

const packageDir = path.dirname(import.meta.dirname);

export async function initCommand(dir: string, { output }: OutputFlag): Promise<number> {
  const files = await writeServiceFolder(packageDir, dir);
  if (output === "json") printJson({ version: 1, dir, files });
  else
    print([
      plain(`Wrote ${files.join(", ")} to ${dir}. List your clusters in fleet.yaml, and then, in that folder:`),
      "  npm install",
      "  npm run deploy -- --stage prod --region REGION",
    ]);
  return EXIT.ok;
}

export async function buildCommand({ fleet: fleetFile, secretPrefix }: BuildFlags): Promise<number> {
  await writeArtifacts({ packageDir, serviceDir: ".", fleetFile, secretPrefix });
  print([plain(`Wrote .build/ for ${fleetFile}.`)]);
  return EXIT.ok;
}
