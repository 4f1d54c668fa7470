// Rewrites the files and tables that are made from the schemas and commands. A test fails while they are out of date.
import { writeFileSync } from "node:fs";
import { generatedFiles } from "./generated-files.ts";

for (const [path, content] of Object.entries(generatedFiles())) writeFileSync(path, content);
