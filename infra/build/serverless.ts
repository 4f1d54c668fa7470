import path from "node:path";
import { execa, type Options } from "execa";
import { projectRoot } from "./bundling.ts";

/** Packaging needs no account, so it is given none, and an endpoint where nothing can listen. */
const noAccount = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ACCESS_KEY_ID: "offline",
  AWS_SECRET_ACCESS_KEY: "offline",
  AWS_ENDPOINT_URL: "http://127.0.0.1:0",
};

export async function serverless(command: string, args: string[], options: Options): Promise<void> {
  const program = path.join(projectRoot, "node_modules/serverless/bin/serverless.js");
  await execa(process.execPath, [program, command, ...args], {
    ...options,
    env: { ...options.env, ...(command === "package" && noAccount) },
  });
}
