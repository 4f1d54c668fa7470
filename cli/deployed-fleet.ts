import { type Inspector, inspectorOf } from "../shared/aws/inspector.ts";
import type { StackPlace } from "../shared/aws/stack.ts";
import { type Member, membersOf } from "../shared/store/roster.ts";
import type { ClusterRecord, Store } from "../shared/store/store.ts";
import { inOneLine, openStore, unknown } from "./stack.ts";

/** The fleet as the deployed stack knows it. */
export interface DeployedFleet {
  store: Store;
  /** Those that have left the fleet too. */
  records: ClusterRecord[];
  members: Member[];
  sweep: number;
  ask: Inspector;
  find(this: void, cluster: string): Member;
  /** A cluster with those that it manages. */
  family(this: void, cluster: string): Member[];
}

export async function openFleet(place: StackPlace): Promise<DeployedFleet> {
  const store = await openStore(place);
  const [roster, records] = await Promise.all([store.roster(), store.clusters()]);
  if (!roster)
    throw new Error(
      "the stack is deployed, but no sweep has finished yet; wait for one, or read the sweep function's log",
    );
  const members = membersOf(roster, records, Date.now());
  const inspector = inspectorOf(place);
  const find = (name: string): Member => {
    const member = members.find(({ cluster }) => cluster === name);
    if (member) return member;
    throw unknown(
      "cluster",
      name,
      members.map(({ cluster }) => cluster),
    );
  };
  return {
    store,
    records,
    members,
    sweep: roster.sweep,
    ask: (question, schema) => inspector(question, schema).catch(inOneLine(place)),
    find,
    family: (name) => [find(name), ...members.filter(({ cluster }) => cluster.startsWith(`${name}/`))],
  };
}
