import type { KubeApi } from "../kubernetes/api.ts";
import { V1BETA1, V1BETA2 } from "../objects/cluster-api.ts";
import { groupBy } from "../values/collections.ts";
import { describeObject } from "../objects/metadata.ts";
import { describeRaw } from "../objects/parse.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { caution, refusal } from "../validation/finding.ts";
import { lintCluster } from "../validation/lint-cluster.ts";
import { lintObject } from "../validation/lint-object.ts";
import { combine, type LintResult, reported } from "../validation/report.ts";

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
      reported((severity === "error" ? refusal : caution)("schema", [], message, "correct the object"), {
        cluster,
        object: subject,
      }),
    );
  if (clusterApi && checks.length === 0)
    findings.push(
      reported(caution("uncovered", [], "has no check at all", "add one"), {
        cluster,
        object: describeObject(clusterApi.cluster),
      }),
    );
  return { checked: checks.length, findings };
}

/** Lints the checks inside a management cluster's ClusterClasses and topologies. */
export async function lintClasses(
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
