// `doctor --remote` runs in `inspect`, whose role is not that of a pass. This adds what follows from that.
import { type FleetAccess, memberOf } from "../../read/members.ts";
import type { ClusterState, Store } from "../../store/store.ts";
import { messageOf } from "../../values/text.ts";
import { type Diagnosis, failed, type HopResult, ok, warning } from "./diagnosis.ts";
import { diagnoseMember } from "./doctor.ts";

/** Only a pass can try the access entry of `reconcile`'s role. */
function checkLastPass(state: ClusterState | undefined, ifRefused: string): HopResult {
  if (state?.failure !== undefined)
    return failed(
      "credentials",
      `reconcile's last pass failed: ${state.failure}`,
      `if it was refused, ${ifRefused}; then wait for a sweep`,
    );
  return state?.goodAt === undefined
    ? warning(
        "credentials",
        "reconcile has finished no pass yet, so its own access is unproved",
        "wait for a sweep, and run doctor again",
      )
    : ok("credentials", "reconcile's last pass finished");
}

/** A key's or a secret's own policy may still name only the role that `inspect` once shared. */
function withSecretFix(finding: HopResult): HopResult {
  const isDenied = finding.hop === "way in" && /not authorized|Access to KMS|AccessDenied/i.test(finding.message);
  const fix =
    "inspect has a role of its own: name each role of the stack's output CloudRoleArns in the policy of the secret and of its KMS key";
  return isDenied ? { ...finding, fix } : finding;
}

export async function diagnoseDeployed(
  cluster: string,
  access: FleetAccess,
  store: Store,
  reconcileRole: string,
): Promise<Diagnosis> {
  const { entry, workload, ownEntry } = memberOf(access.fleet, cluster);
  const diagnosis = await diagnoseMember(cluster, access, { reconcileRole });
  diagnosis.findings = diagnosis.findings.map((finding) => {
    const way = finding.server ? entry : (ownEntry ?? entry);
    return way.eks ? finding : withSecretFix(finding);
  });
  const eks = (workload ? ownEntry : entry)?.eks;
  if (!eks) return diagnosis;
  const ifRefused = eks.roleArn
    ? `have ${eks.roleArn} trust ${reconcileRole}`
    : `give ${reconcileRole} an access entry with the Kubernetes group fleet-medic`;
  const lastPass = await store.cluster(cluster).then(
    (state) => checkLastPass(state, ifRefused),
    (error: unknown) =>
      warning(
        "credentials",
        `reconcile's last pass cannot be read: ${messageOf(error)}`,
        "mend that, and run doctor again",
      ),
  );
  return { ...diagnosis, findings: [...diagnosis.findings, lastPass] };
}
