// Questions about one cluster of the fleet. They are answered by reading alone.
import * as z from "zod";
import { settingsOf } from "../../fleet/lookup.ts";
import { clusterNameSchema } from "../../pass/prompt.ts";
import { plan, type Plan } from "../../planner/plan.ts";
import { destinationOf, type FleetAccess, memberOf } from "../../read/members.ts";
import { readSnapshot } from "../../read/snapshot.ts";
import { compare, type Comparison } from "../../reports/compare.ts";
import { explain, type Explanation } from "../../reports/explain.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import { recall, withRecall } from "../../store/recall.ts";
import type { Store } from "../../store/store.ts";
import { diagnoseDeployed } from "../doctor/deployed.ts";
import type { Diagnosis } from "../doctor/diagnosis.ts";

const about = { version: z.literal(1), cluster: clusterNameSchema };

export const questionSchema = z.discriminatedUnion("ask", [
  z.object({ ...about, ask: z.literal("doctor") }),
  z.object({ ...about, ask: z.literal("compare") }),
  z.object({ ...about, ask: z.literal("explain"), node: z.string().min(1).max(253) }),
]);
export type Question = z.infer<typeof questionSchema>;
export type Answer = Diagnosis | Comparison | Explanation;

async function planNow(cluster: string, access: FleetAccess, store: Store): Promise<[Snapshot, Plan]> {
  const [member, now] = [memberOf(access.fleet, cluster), Date.now()];
  const reading = await readSnapshot(withRecall(destinationOf(member, access.open), store), () => {});
  const { snapshot, memory } = await recall(reading.snapshot, store);
  return [snapshot, plan(snapshot, memory, settingsOf(access.fleet, member), now)];
}

export async function inspect(
  question: Question,
  access: FleetAccess,
  store: Store,
  reconcileRole: string,
): Promise<Answer> {
  const { cluster } = question;
  if (question.ask === "doctor") return diagnoseDeployed(cluster, access, store, reconcileRole);
  if (question.ask === "compare") return compare(...(await planNow(cluster, access, store)));
  return explain(...(await planNow(cluster, access, store)), question.node);
}
