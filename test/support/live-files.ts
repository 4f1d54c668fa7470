import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const IMPORT = /^(?:import|export) (?!type )(?:[^;"]* from )?"([^"]+)";/gm;

/** Whether the file, or test or sandbox code that it imports, can start a process. The build and the servers need one. */
function startsProcesses(root: string, file: string, seen = new Set<string>()): boolean {
  if (seen.has(file) || !/^(test|infra)\/.*\.ts$/.test(relative(root, file))) return false;
  seen.add(file);
  return [...readFileSync(file, "utf8").matchAll(IMPORT)].some(([, name = ""]) =>
    name.startsWith(".")
      ? existsSync(join(dirname(file), name)) && startsProcesses(root, join(dirname(file), name), seen)
      : name === "execa" || name === "node:child_process",
  );
}

/** The test files that need the build or a server, from the project's root. */
export const liveTestFiles = (root: string): string[] =>
  readdirSync(join(root, "test"), { recursive: true, encoding: "utf8" })
    .map((name) => join("test", name))
    .filter((file) => file.endsWith(".test.ts") && startsProcesses(root, join(root, file)));
