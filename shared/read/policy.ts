// Pods and the cloud are read only for nodes that are not healthy or are under repair, so a settled pass reads neither.
import pLimit from "p-limit";
import type { KnownCheck } from "../checks/known-checks.ts";
import { diagnosesOf } from "../checks/policy/diagnose.ts";
import { knownInstances } from "../checks/policy/instances.ts";
import { ordersIn } from "../checks/policy/orders.ts";
import { readableProgress } from "../checks/policy/progress.ts";
import { isForRepair, policyFor } from "../checks/policy/rules.ts";
import type { Ec2 } from "../fleet/access.ts";
import type { KnownTransitions } from "../health/transitions.ts";
import { zoneOf } from "../health/zones.ts";
import type { KubeApi } from "../kubernetes/api.ts";
import { type CloudFacts, instanceIdOf } from "../objects/cloud.ts";
import type { Node } from "../objects/node.ts";
import { drainedPodSchema, type Pod, POD } from "../objects/pod.ts";
import type { Policy } from "../objects/policy.ts";
import type { Attempt } from "../parsing/parse.ts";
import type { Control } from "../snapshot/controls.ts";
import type { PolicyState } from "../snapshot/snapshot.ts";
import { indexBy } from "../values/collections.ts";
import type { Cloud, CloudQuestion } from "./cloud.ts";
import { listAttempt } from "./listings.ts";

const PARALLEL_READS = 8;
/** Protection takes a call for each instance. It is read in any case before one is terminated. */
const MOST_PREVIEWED = 20;

/** What can call for the repair of a node that looks well. */
export interface NodeHistory {
  cluster: string;
  controls: Attempt<Control>;
  transitions: KnownTransitions | undefined;
  now: number;
}

export function cloudQuestion(
  nodes: Node[],
  policies: Policy[],
  known: KnownCheck[],
  { cluster, controls, transitions, now }: NodeHistory,
): CloudQuestion {
  const context = {
    instances: knownInstances(known, nodes, policies, now),
    orders: ordersIn(controls, cluster, now),
    transitions,
    now,
  };
  let previewed = 0;
  const ofNodes = nodes.flatMap((node) => {
    const [progress, policy] = [readableProgress(node), policyFor(node, policies)];
    const isWanted = progress
      ? progress.replacedBy === undefined
      : policy && diagnosesOf(node, policy, context).some(isForRepair);
    const id = isWanted ? instanceIdOf(node) : undefined;
    return id
      ? {
          id,
          zone: zoneOf(node),
          withProtection: progress ? progress.step === "replace" && !progress.sentAt : previewed++ < MOST_PREVIEWED,
        }
      : [];
  });
  const awaited = known.flatMap(({ replacements = [] }) => replacements);
  const ofGone = awaited.map(({ instance: id, zone }) => ({ id, zone, withProtection: false }));
  const groups = [...awaited, ...nodes.flatMap((node) => readableProgress(node) ?? [])].flatMap((each) =>
    "replacedBy" in each ? [] : (each.group ?? []),
  );
  return { instances: [...indexBy([...ofGone, ...ofNodes], ({ id }) => id).values()], groups: [...new Set(groups)] };
}

export function isBeingDrained(node: Node): boolean {
  const progress = readableProgress(node);
  return progress !== undefined && progress.step !== "cordon" && progress.sentAt === undefined;
}

const NOTHING_ASKED: CloudFacts = { instances: new Map(), groups: new Map(), managedGroups: new Map() };

export async function readPolicyState(
  api: KubeApi,
  nodes: Node[],
  policies: Policy[],
  ec2: Ec2 | undefined,
  known: KnownCheck[],
  history: NodeHistory,
): Promise<{ state: PolicyState; cloud: Cloud | undefined }> {
  const question = cloudQuestion(nodes, policies, known, history);
  const isAsked = question.instances.length + question.groups.length > 0;
  const cloud = ec2 && isAsked ? (await import("../aws/ec2/cloud.ts")).openCloud(ec2) : undefined;
  const podsOn = async ({ metadata: { name } }: Node): Promise<[string, Attempt<Pod>]> => [
    name,
    await listAttempt(api, POD, { fieldSelector: `spec.nodeName=${name}` }, drainedPodSchema),
  ];
  const [facts, pods] = await Promise.all([
    cloud?.describe(question),
    pLimit(PARALLEL_READS).map(nodes.filter(isBeingDrained), podsOn),
  ]);
  return {
    state: { policies, cluster: ec2?.cluster, cloud: facts ?? (ec2 && NOTHING_ASKED), pods: new Map(pods) },
    cloud,
  };
}
