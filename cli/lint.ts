import { readDocuments } from "../shared/files/documents.ts";
import { loadFleet } from "../shared/files/fleet-file.ts";
import { lintDocuments } from "../shared/files/lint-files.ts";
import { sweepMinutes } from "../shared/fleet/fleet.ts";
import { messageOf } from "../shared/values/text.ts";
import { MINUTE } from "../shared/values/time.ts";
import { lintClasses, lintSnapshot } from "../shared/operations/lint-live.ts";
import type { LintResult, ReportedFinding } from "../shared/validation/report.ts";
import { type ClusterFlags, ownCluster, readEach } from "./destinations.ts";
import { colour, complain, count, EXIT, plain, print, printJson } from "./terminal.ts";

export interface LintFlags extends ClusterFlags {
  strict?: boolean;
  fleet?: string;
}

type Outcome = LintResult & { unreadable: string[] };

async function lintFiles(paths: string[], flags: LintFlags, sweep: number): Promise<Outcome> {
  const { documents, errors } = await readDocuments(paths);
  return { ...lintDocuments(documents, flags.namespace, sweep), unreadable: errors.map(({ message }) => message) };
}

async function lintLive(flags: LintFlags, sweep: number): Promise<Outcome> {
  const root = ownCluster(flags)();
  const unreadable = new Set<string>();
  const fail = (name: string, why: string): LintResult => (
    unreadable.add(`${name}: ${why}`),
    { checked: 0, findings: [] }
  );
  const results = [
    ...(await readEach(root, (snapshot) => lintSnapshot(snapshot, sweep), fail)),
    await root
      .open()
      .then((api) => lintClasses(api, root.name, root.namespace, sweep))
      .catch((error: unknown) => fail(root.name, messageOf(error))),
  ];
  const checked = results.reduce((sum, result) => sum + result.checked, 0);
  return { checked, findings: results.flatMap(({ findings }) => findings), unreadable: [...unreadable] };
}

function renderFinding({
  file,
  line,
  cluster,
  severity,
  rule,
  object,
  field,
  message,
  fix,
}: ReportedFinding): string[] {
  const label = (severity === "error" ? colour.red : colour.yellow)(`${severity} [${rule}]`);
  return [
    `${plain(cluster ?? `${file}:${line}`)}: ${label} ${plain([object, field, message].filter(Boolean).join(": "))}`,
    `  fix: ${plain(fix)}`,
  ];
}

export async function lintCommand(paths: string[], flags: LintFlags): Promise<number> {
  const sweep = (flags.fleet ? sweepMinutes(await loadFleet(flags.fleet)) : 1) * MINUTE;
  const { checked, findings, unreadable } =
    paths.length > 0 ? await lintFiles(paths, flags, sweep) : await lintLive(flags, sweep);
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const warnings = findings.length - errors;

  unreadable.forEach(complain);
  if (flags.output === "json") printJson({ version: 1, checked, errors, warnings, findings, unreadable });
  else
    print([
      ...findings.flatMap(renderFinding),
      `${count(checked, "check")}: ${count(errors, "error")}, ${count(warnings, "warning")}` +
        (unreadable.length > 0 ? "; some input could not be read" : ""),
    ]);
  if (unreadable.length > 0) return EXIT.usage;
  return errors > 0 || (flags.strict && warnings > 0) ? EXIT.failed : EXIT.ok;
}
