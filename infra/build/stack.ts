// `npm run package` and `npm run deploy`: builds the artifacts, then hands the arguments to Serverless.
import { ExecaError } from "execa";
import { writeArtifacts } from "../../shared/operations/deploying/build.ts";
import { projectRoot } from "./bundling.ts";
import { serverless } from "./serverless.ts";

const [command = "package", ...args] = process.argv.slice(2);

try {
  const { FLEET_FILE: fleetFile = "fleet.yaml", SECRET_PREFIX: secretPrefix } = process.env;
  const notes = await writeArtifacts({ packageDir: projectRoot, serviceDir: projectRoot, fleetFile, secretPrefix });
  for (const note of notes) console.error(note);
  await serverless(command, args, { stdio: "inherit" });
} catch (error) {
  // Serverless has already said what went wrong.
  if (!(error instanceof ExecaError)) console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
