import { readDocuments } from "../shared/files/documents.ts";
import { loadChart } from "../shared/files/helm-chart.ts";
import { loadValues } from "../shared/files/helm-values.ts";
import { InputError } from "../shared/files/input-error.ts";
import { loadBundle, loadNodes } from "../shared/files/node-listings.ts";
import { specsIn } from "../shared/files/preflight-specs.ts";
import { displayName } from "../shared/files/text.ts";
import { messageOf } from "../shared/values/text.ts";
import { analyze, type Result, type Verdict, VERDICTS, worstOf } from "../shared/preflight/analyze.ts";
import { valuesFor } from "../shared/preflight/chart.ts";
import type { Install } from "../shared/preflight/components.ts";
import { describeMisfit } from "../shared/preflight/fit.ts";
import { installFromValues } from "../shared/preflight/from-values.ts";
import { installFromWorkloads } from "../shared/preflight/from-workloads.ts";
import type { NodeListing } from "../shared/preflight/nodes.ts";
import { type Checks, checksOf } from "../shared/preflight/spec.ts";
import { colour, complain, plain, print, printJson } from "./terminal.ts";
import { printYaml } from "./yaml.ts";

export interface PreflightFlags {
  chart?: string;
  values?: string[];
  setJson?: string[];
  set?: string[];
  setString?: string[];
  setFile?: string[];
  setLiteral?: string[];
  manifests?: string;
  nodes?: string;
  bundle?: string;
  kubeconfig?: string;
  context?: string;
  output: "text" | "json" | "yaml";
}

/** Troubleshoot's. */
const EXIT = { pass: 0, other: 1, unloadable: 2, fail: 3, warn: 4 };

const valuesFiles = ({ values = [] }: PreflightFlags): string[] => values.flatMap((files) => files.split(","));

async function loadInstall(flags: PreflightFlags): Promise<Install> {
  if (flags.manifests !== undefined) {
    const { documents, errors } = await readDocuments([flags.manifests]);
    if (errors[0]) throw InputError.of(errors[0], ...errors.slice(1));
    const install = installFromWorkloads(documents.map(({ value }) => value));
    if (install.components.length === 0) throw new InputError(displayName(flags.manifests), "holds no pod template");
    return install;
  }
  const values = await loadValues(valuesFiles(flags), {
    "set-json": flags.setJson,
    set: flags.set,
    "set-string": flags.setString,
    "set-file": flags.setFile,
    "set-literal": flags.setLiteral,
  });
  return installFromValues(flags.chart === undefined ? values : valuesFor(await loadChart(flags.chart), values));
}

async function loadChecks(paths: string[]): Promise<Checks> {
  const specs = await Promise.all(paths.map(async (path) => specsIn(await readDocuments([path]), displayName(path))));
  return checksOf(specs.flat());
}

async function listNodes({ nodes, bundle, kubeconfig, context }: PreflightFlags): Promise<NodeListing> {
  if (nodes !== undefined) return loadNodes(nodes);
  if (bundle !== undefined) return loadBundle(bundle);
  const [{ ownCluster }, { listHosts }] = await Promise.all([
    import("./destinations.ts"),
    import("../shared/operations/preflight-fleet.ts"),
  ]);
  const destination = ownCluster({ kubeconfig, context, output: "text" })();
  return listHosts(() => destination.open());
}

function render(
  verdict: Verdict,
  { title, message, uri, strict, components, skipped, misfits = [] }: Result,
): string[] {
  const paint = { pass: colour.green, warn: colour.yellow, fail: colour.red }[verdict];
  const details = [
    message,
    ...(uri ? [uri] : []),
    ...misfits.flatMap(describeMisfit),
    ...(components
      ? [
          `Checked: ${components.join(", ") || 'no component, since no value is named "tolerations"; only an untainted node will do'}`,
        ]
      : []),
    ...(skipped ? [`Skipped, as not enabled: ${skipped.join(", ")}`] : []),
  ];
  return [
    `${paint(verdict.toUpperCase())} ${plain(title)}${strict ? " (strict)" : ""}`,
    ...details.map((line) => `  ${plain(line.trimEnd())}`),
  ];
}

export async function preflightCommand(paths: string[], flags: PreflightFlags): Promise<number> {
  let codeOnError = EXIT.other;
  try {
    if ([...paths, ...valuesFiles(flags), flags.manifests, flags.nodes].filter((path) => path === "-").length > 1)
      throw new Error("only one input can come from standard input");
    codeOnError = EXIT.unloadable;
    const [checks, install] = [await loadChecks(paths), await loadInstall(flags)];
    codeOnError = EXIT.other;
    const results = analyze(
      checks,
      install,
      checks.taint.length > 0 ? await listNodes(flags) : { hosts: [], malformed: [] },
    );

    const worst = worstOf(results);
    if (!worst) throw new Error("there is no result: the spec has no analyzer, or excludes them all");
    if (flags.output === "json") printJson(results);
    else if (flags.output === "yaml") printYaml(results);
    else print(VERDICTS.flatMap((verdict) => (results[verdict] ?? []).flatMap((result) => render(verdict, result))));
    return EXIT[worst];
  } catch (error) {
    complain(messageOf(error));
    return codeOnError;
  }
}
