// Questions about one cluster of the fleet. They are answered by reading alone.
import * as z from "zod";
import { findCluster, settingsOf } from "../fleet/lookup.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { type Comparison, compare } from "../reports/compare.ts";
import { type Explanation, explain } from "../reports/explain.ts";
import { type Plan, plan } from "../planner/plan.ts";
import type { Diagnosis } from "./doctor/diagnosis.ts";
import { diagnose } from "./doctor/doctor.ts";
import { destinationOf, memberOf, type Reach } from "../read/members.ts";
import { recall } from "../store/recall.ts";
import { readSnapshot } from "../read/snapshot.ts";
import type { Store } from "../store/store.ts";
import { clusterNameSchema } from "../pass/prompt.ts";

const about = { version: z.literal(1), cluster: clusterNameSchema };

export const questionSchema = z.discriminatedUnion("ask", [
  z.object({ ...about, ask: z.literal("doctor") }),
  z.object({ ...about, ask: z.literal("compare") }),
  z.object({ ...about, ask: z.literal("explain"), node: z.string().min(1).max(253) }),
]);
export type Question = z.infer<typeof questionSchema>;
export type Answer = Diagnosis | Comparison | Explanation;

export async function diagnoseMember(cluster: string, { fleet, open }: Reach): Promise<Diagnosis> {
  const member = memberOf(fleet, cluster);
  const diagnosis = await diagnose(destinationOf(member, open), member.mode);
  return { ...diagnosis, workloads: diagnosis.workloads.filter((name) => findCluster(fleet, name)) };
}

async function planNow(
  cluster: string,
  { fleet, open }: Reach,
  store: Store,
  node?: string,
): Promise<[Snapshot, Plan]> {
  const [member, now] = [memberOf(fleet, cluster), Date.now()];
  const reading = await readSnapshot(destinationOf(member, open), () => {});
  const { snapshot, memory } = await recall(reading.snapshot, store);
  return [snapshot, plan(snapshot, memory, { ...settingsOf(fleet, member), explain: node }, now)];
}

export async function inspect(question: Question, reach: Reach, store: Store): Promise<Answer> {
  const { cluster } = question;
  if (question.ask === "doctor") return diagnoseMember(cluster, reach);
  if (question.ask === "compare") return compare(...(await planNow(cluster, reach, store)));
  return explain(...(await planNow(cluster, reach, store, question.node)), question.node);
}
