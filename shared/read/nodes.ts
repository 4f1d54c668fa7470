import pLimit from "p-limit";
import type { KubeApi } from "../kubernetes/api.ts";
import { PROTOBUF } from "../kubernetes/protobuf/answers.ts";
import { type Node, NODE } from "../objects/node.ts";
import { parseNode, served } from "../objects/parse.ts";
import type { Policy } from "../objects/policy.ts";
import type { Problem } from "../parsing/parse.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { withShortMessages } from "./long-messages.ts";

const PARALLEL_READS = 8;

/** Lists the Nodes, then asks directly for each expected one that the list lacks. Only these policies can judge them afterwards. */
export async function readNodes(
  api: KubeApi,
  expected: string[],
  problems: Problem[],
  policies: readonly Policy[] = [],
): Promise<Pick<Snapshot, "nodes" | "deletedNodes">> {
  const narrow = (raw: unknown): Node | undefined => {
    const node = served(parseNode, raw, problems);
    return node && withShortMessages(node, policies);
  };
  const accept = `${PROTOBUF},application/json`;
  const nodes = await api.list(NODE, { accept, hasSmallFirstPage: policies.length > 0 }, narrow);
  const listed = new Set(nodes.map(({ metadata }) => metadata.name));
  const missing = new Set(expected.filter((name) => !listed.has(name)));
  const deletedNodes = new Set<string>();
  const limit = pLimit(PARALLEL_READS);
  const confirm = async (name: string): Promise<void> => {
    const raw = await api.get({ ...NODE, name });
    const node = raw === undefined ? undefined : narrow(raw);
    if (raw === undefined) deletedNodes.add(name);
    if (node) nodes.push(node);
  };
  await limit.map(missing, confirm).finally(() => limit.clearQueue());
  return { nodes, deletedNodes };
}
