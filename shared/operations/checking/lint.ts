import { readDocuments } from "../../files/documents.ts";
import { loadFleet } from "../../files/fleet-file.ts";
import { lintDocuments } from "../../files/lint-files.ts";
import { sweepMinutes } from "../../fleet/fleet.ts";
import type { KubeApi } from "../../kubernetes/api.ts";
import { V1BETA1, V1BETA2 } from "../../objects/cluster-api.ts";
import { describeObject } from "../../objects/metadata.ts";
import { describeRaw } from "../../objects/parse.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import { refusal, warning } from "../../validation/finding.ts";
import { lintCluster } from "../../validation/lint-cluster.ts";
import { lintObject } from "../../validation/lint-object.ts";
import { combine, type LintResult, reported } from "../../validation/report.ts";
import { groupBy } from "../../values/collections.ts";
import { messageOf } from "../../values/text.ts";
import { MINUTE } from "../../values/time.ts";
import { type ClusterOptions, type EachCluster, ownCluster, readEach } from "../own-cluster.ts";

export type LintOutcome = LintResult & { unreadable: string[] };

export function lintSnapshot(snapshot: Snapshot, sweep: number): LintResult {
  const { name: cluster, clusterApi, medik8s, problems } = snapshot;
  const checks = [...(clusterApi?.checks ?? []), ...(medik8s?.checks ?? [])];
  const inCluster = groupBy(lintCluster(snapshot), ({ check }) => check);
  const findings = checks.flatMap((check) =>
    combine(lintObject(check, sweep) ?? [], inCluster.get(check) ?? []).map((finding) =>
      reported(finding, { cluster, object: describeObject(check) }),
    ),
  );
  for (const { severity, subject, message } of problems.filter((problem) => problem.severity !== "note"))
    findings.push(
      reported((severity === "error" ? refusal : warning)("schema", [], message, "correct the object"), {
        cluster,
        object: subject,
      }),
    );
  if (clusterApi && checks.length === 0)
    findings.push(
      reported(warning("uncovered", [], "has no check at all", "add one"), {
        cluster,
        object: describeObject(clusterApi.cluster),
      }),
    );
  return { checked: checks.length, findings };
}

/** Lints the checks inside a management cluster's ClusterClasses and topologies. */
async function lintClasses(
  api: KubeApi,
  cluster: string,
  namespace: string | undefined,
  sweep: number,
): Promise<LintResult> {
  const result: LintResult = { checked: 0, findings: [] };
  const apiVersion = await api.served(V1BETA2, V1BETA1);
  for (const kind of ["ClusterClass", "Cluster"]) {
    if (!apiVersion || !(await api.resource({ apiVersion, kind }))) continue;
    const linted = await api.list({ apiVersion, kind }, { namespace }, (raw) =>
      lintObject(raw, sweep)?.map((finding) => reported(finding, { cluster, object: describeRaw(raw) })),
    );
    result.checked += linted.length;
    result.findings.push(...linted.flat());
  }
  return result;
}

async function lintLive(options: ClusterOptions, sweep: number, eachCluster: EachCluster): Promise<LintOutcome> {
  const root = ownCluster(options)();
  const unreadable = new Set<string>();
  const fail = (name: string, why: string): LintResult => (
    unreadable.add(`${name}: ${why}`),
    { checked: 0, findings: [] }
  );
  const results = [
    ...(await readEach(root, eachCluster, (snapshot) => lintSnapshot(snapshot, sweep), fail)),
    await root
      .open()
      .then((api) => lintClasses(api, root.name, root.namespace, sweep))
      .catch((error: unknown) => fail(root.name, messageOf(error))),
  ];
  const checked = results.reduce((sum, result) => sum + result.checked, 0);
  return { checked, findings: results.flatMap(({ findings }) => findings), unreadable: [...unreadable] };
}

/** With no paths, lints the kubeconfig's cluster. */
export async function lint(
  paths: string[],
  options: ClusterOptions & { fleet?: string },
  eachCluster: EachCluster,
): Promise<LintOutcome> {
  const sweep = (options.fleet ? sweepMinutes(await loadFleet(options.fleet)) : 1) * MINUTE;
  if (paths.length === 0) return lintLive(options, sweep, eachCluster);
  const { documents, errors } = await readDocuments(paths);
  return { ...lintDocuments(documents, options.namespace, sweep), unreadable: errors.map(({ message }) => message) };
}
