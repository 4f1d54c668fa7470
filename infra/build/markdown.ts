import { readFileSync } from "node:fs";
import path from "node:path";
import { projectRoot } from "./bundling.ts";

export const code = (text: string): string => `\`${text}\``;

const row = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;

export const table = (head: string[], rows: string[][]): string =>
  [row(head), `${"|---".repeat(head.length)}|`, ...rows.map(row)].join("\n");

const REGION = /(<!-- npm run generate: (.+?) -->)[^]*?(<!-- end -->)/g;

/** The pages, by path, with each text between its two markers. Every text needs a place, so that none is left out. */
export function pagesWith(texts: Record<string, string>, files: string[]): Record<string, string> {
  const unplaced = new Set(Object.keys(texts));
  const fill = (file: string): string =>
    readFileSync(path.join(projectRoot, file), "utf8").replace(
      REGION,
      (_, start: string, name: string, end: string) => {
        if (!unplaced.delete(name)) throw new Error(`${file} asks for "${name}", which is unknown or already placed`);
        return `${start}\n\n${texts[name]}\n\n${end}`;
      },
    );
  const pages = Object.fromEntries(files.map((file) => [file, fill(file)]));
  for (const name of unplaced)
    throw new Error(`add "<!-- npm run generate: ${name} --><!-- end -->" to ${files.join(" or ")}`);
  return pages;
}
