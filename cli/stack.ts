import { explainAwsFailure, stackName, type StackPlace } from "../shared/aws/stack.ts";
import { TableStore } from "../shared/aws/table-store.ts";
import { Table } from "../shared/aws/table.ts";
import { didYouMean } from "../shared/parsing/issues.ts";
import type { ClusterRecord } from "../shared/store/store.ts";
import { UsageError } from "./terminal.ts";
import { WHOLE_FLEET } from "../shared/operations/history.ts";

// The SDK's notice about its future releases is not ours to print.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

export interface StackFlags extends StackPlace {
  output: "text" | "json";
}

export const inOneLine =
  (place: StackPlace) =>
  (cause: unknown): never => {
    throw new Error(explainAwsFailure(cause, place), { cause });
  };

/** The deployed table. It is asked for a name that no cluster has, so that a wrong stage or missing credentials are said in one line. */
export async function openStore(place: StackPlace): Promise<TableStore> {
  const store = new TableStore(new Table(stackName(place), { region: place.region }));
  await store.cluster(WHOLE_FLEET).catch(inOneLine(place));
  return store;
}

export function unknown(what: string, name: string, known: string[]): UsageError {
  return new UsageError(`no ${what} "${name}" is known${didYouMean(name, known)}`);
}

export function recordOf(name: string, records: ClusterRecord[]): ClusterRecord {
  const record = records.find(({ cluster }) => cluster === name);
  if (!record)
    throw unknown(
      "cluster",
      name,
      records.map(({ cluster }) => cluster),
    );
  return record;
}
