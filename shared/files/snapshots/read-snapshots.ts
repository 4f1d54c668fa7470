import type { Problem } from "../../parsing/parse.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import { readDocuments } from "../documents.ts";
import type { InputError } from "../input-error.ts";
import { placeOf } from "../source-document.ts";
import { problemOf, sortManifests } from "./manifests.ts";
import type { PolicyChoice } from "./policies.ts";
import { snapshotsFrom } from "./snapshots.ts";

export interface FileSnapshots {
  snapshots: Snapshot[];
  problems: Problem[];
  errors: InputError[];
}

export async function readSnapshots(
  paths: readonly string[],
  namespace: string | undefined,
  choice?: PolicyChoice,
): Promise<FileSnapshots> {
  const { documents, errors } = await readDocuments(paths);
  const manifests = sortManifests(documents);
  const snapshots = snapshotsFrom(manifests, namespace, choice);
  const problems = manifests.faults.map((fault): Problem => {
    const problem = problemOf(fault);
    return { ...problem, subject: `${placeOf(fault.document, fault.path)}: ${problem.subject}` };
  });
  if (snapshots.length + errors.length === 0 && !problems.some(({ severity }) => severity === "error")) {
    const message = `no check found${namespace ? ` in namespace ${namespace}` : ""}${manifests.cloud ? "; try --policy standard" : ""}`;
    problems.push({ severity: "warning", subject: paths.join(", "), message });
  }
  return { snapshots, problems, errors };
}
