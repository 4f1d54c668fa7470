// A cluster of EC2 nodes in memory, under the real round loop. It reads only what a real pass would.
import { apply as mergePatch } from "tiny-merge-patch";
import { brakeSettings } from "../../../shared/decide/brakes/list.ts";
import { heldPools } from "../../../shared/decide/memory/schema.ts";
import { noMemory, type Memory } from "../../../shared/decide/planner/memory.ts";
import { plan } from "../../../shared/decide/planner/plan.ts";
import { runRounds, type IoAnswer, type IoRequest } from "../../../shared/decide/planner/rounds.ts";
import type { WriteResult } from "../../../shared/decide/planner/write-results.ts";
import { withSignals } from "../../../shared/kinds/policy/diagnosis/signals.ts";
import { questionsFor, workloadsFrom } from "../../../shared/kinds/policy/read.ts";
import { surveyOf } from "../../../shared/model/health/survey.ts";
import {
  foundIn,
  GROUP_TAG,
  type CloudFacts,
  type Group,
  type Instance,
  type Lookup,
  type ManagedGroup,
  type SurveyAnswer,
} from "../../../shared/model/objects/cloud.ts";
import { NODE, type Node } from "../../../shared/model/objects/node.ts";
import { POD, type Pod } from "../../../shared/model/objects/pod.ts";
import { BUILT_IN_POLICIES, findPolicy } from "../../../shared/model/objects/named-policies.ts";
import { policySchema, type Policy } from "../../../shared/model/objects/policy.ts";
import type { Volume } from "../../../shared/model/objects/volume.ts";
import type { Control } from "../../../shared/model/snapshot/controls.ts";
import { emptySnapshot, type FailedWrite, type Snapshot } from "../../../shared/model/snapshot/snapshot.ts";
import type { Write } from "../../../shared/model/snapshot/writes.ts";
import { episodesIn } from "../../../shared/reports/episodes/find.ts";
import { reportTarget } from "../../../shared/reports/targets.ts";
import type { Attempt } from "../../../shared/values/parse.ts";
import { ago, condition, NOW } from "../../support/objects.ts";

export const idOf = (index: number) => `i-${String(index).padStart(17, "0")}`;
export const TAGS = { "kubernetes.io/cluster/shop": "owned", "aws:autoscaling:groupName": "workers" };
const REPLICA_SET = { apiVersion: "apps/v1", kind: "ReplicaSet", name: "app", controller: true };
export const policyOf = (written: object = {}, name = "own"): Policy =>
  findPolicy(name, { [name]: policySchema.parse({ ...BUILT_IN_POLICIES.standard, ...written }) })!;

export function plainCluster({ size = 12, policies = [findPolicy("standard")!], brakes = brakeSettings() } = {}) {
  const nodes = new Map<string, Node>();
  const instances = new Map<string, Instance>();
  const group: Group = {
    name: "workers",
    tags: {},
    isBeingDeleted: false,
    isServiceManaged: false,
    suspendedProcesses: [],
    members: [],
  };
  const state = {
    policies,
    pods: [] as (Pod & { node: string; budget?: string })[],
    volumes: { items: [] } as Attempt<Volume>,
    controls: [] as Control[],
    /** Further groups, each of which is read only if it is asked for. */
    groups: new Map<string, Lookup<Group>>(),
    managedGroups: new Map<string, Lookup<ManagedGroup>>(),
    /** Replaces what the cloud says of an instance. */
    lookups: new Map<string, Lookup<Instance>>(),
    callFailure: undefined as FailedWrite | undefined,
    /** The Node whose patches get no answer. */
    unanswered: undefined as string | undefined,
    memory: noMemory(),
    /** Every eviction, reboot, termination and deletion. */
    calls: [] as string[],
    /** Answers for the rest of the fleet, in place of `fleet`. */
    answer: undefined as ((request: IoRequest) => IoAnswer) | undefined,
    /** Whether each pass surveys EC2. */
    surveys: false,
    surveyFailure: undefined as SurveyAnswer["groups"] | undefined,
    questions: 0,
    evictionTries: 0,
    /** What the other clusters of the fleet have seen. */
    fleet: {} as Pick<Snapshot, "fleetFaults" | "fleetNodes" | "pagingClusters">,
  };

  function add(index: number, born = -90_000, ready = "True") {
    const name = `n-${index}`;
    const id = idOf(index);
    const labels = { "topology.kubernetes.io/zone": "abc"[index % 3]! };
    nodes.set(name, {
      ...NODE,
      metadata: { name, uid: `uid-${index}-${born}`, creationTimestamp: ago(-born), labels },
      spec: { providerID: `aws:///zone/${id}` },
      status: { conditions: [condition("Ready", ready, -born)], nodeInfo: { bootID: "first" } },
    });
    instances.set(id, {
      id,
      state: "running",
      tags: { ...TAGS },
      isReserved: false,
      isServiceManaged: false,
      hostStatus: "ok",
      protection: { is: "found", value: false },
    });
    group.members.push({ id, lifecycleState: "InService", isProtected: false });
  }
  for (let index = 0; index < size; index++) add(index);
  const edit = (name: string, change: object) => void nodes.set(name, mergePatch(nodes.get(name), change));

  function report(name: string, type: string, status: string, since: number, reason?: string) {
    const others = nodes.get(name)!.status!.conditions!.filter((each) => each.type !== type);
    edit(name, {
      status: { conditions: [{ ...condition(type, status, -since), ...(reason && { reason }) }, ...others] },
    });
  }

  function read(now = NOW, pools = heldPools(state.memory.brakes)): Snapshot {
    const all = [...nodes.values()];
    const before = state.memory.checks.find((check) => check.survey)?.survey;
    const statuses = new Map(
      [...instances].map(([id, { signals = [] }]) => [id, { is: "found", value: signals } as const]),
    );
    const answer: SurveyAnswer = { statuses, groups: state.surveyFailure ?? { is: "found", value: [group] } };
    const survey = state.surveys
      ? surveyOf(answer, new Map(), { nodes: all, cluster: "shop", before, now })
      : undefined;
    const { cloud: question, withPods } = questionsFor(
      withSignals(all, { survey }, now),
      state.policies,
      state.memory.checks,
      {
        cluster: "shop",
        controls: { items: state.controls },
        transitions: state.memory.brakes.transitions,
        pools,
        now,
      },
    );
    state.questions += question.instances.length;
    const lookup = (id: string): Lookup<Instance> =>
      state.lookups.get(id) ??
      (instances.has(id) ? { is: "found", value: structuredClone(instances.get(id)!) } : { is: "missing" });
    const asked = [...question.groups, ...question.instances.map(({ id }) => foundIn(lookup(id))?.tags[GROUP_TAG])];
    const cloud: CloudFacts = {
      instances: new Map(question.instances.map(({ id }) => [id, lookup(id)])),
      groups: new Map([
        ["workers", { is: "found", value: structuredClone(group) }],
        ...[...state.groups].filter(([name]) => asked.includes(name)),
      ]),
      managedGroups: state.managedGroups,
    };
    const pods = withPods.map((node) => [
      node,
      { items: structuredClone(state.pods.filter((pod) => pod.node === node.metadata.name)) },
    ]);
    const workloads = workloadsFrom(all, pods as never, withPods.length > 0 ? state.volumes : undefined);
    return {
      ...emptySnapshot("shop"),
      nodes: all,
      controls: { items: state.controls },
      policy: { policies: state.policies, cluster: "shop", cloud, survey, ...workloads },
    };
  }

  function carryOut(write: Write): WriteResult {
    const { verb, ref, body } = write;
    if (verb === "patch" && ref.name === state.unanswered)
      return { write, outcome: "failed", why: "no answer", isRefusal: false };
    if (verb === "patch" && ref.kind === "Node")
      return (edit(ref.name, body!), { write, outcome: "written", object: nodes.get(ref.name) });
    const pod = verb === "evict" ? state.pods.find(({ metadata }) => metadata.name === ref.name) : undefined;
    if (pod) state.evictionTries++;
    if (pod?.budget) return { write, outcome: "declined", why: `The disruption budget ${pod.budget} needs it` };
    if (!pod && state.callFailure?.isRefusal) return { write, outcome: "failed", ...state.callFailure };
    state.calls.push(`${verb} ${ref.name}`);
    if (pod) pod.metadata.deletionTimestamp = ago(0);
    if (verb === "terminate")
      [group, ...[...state.groups.values()].map(foundIn)]
        .flatMap((each) => each?.members ?? [])
        .find(({ id }) => id === ref.name)!.lifecycleState = "Terminating";
    return !pod && state.callFailure
      ? { write, outcome: "failed", ...state.callFailure }
      : { write, outcome: "written", object: undefined };
  }

  /** With `mayWrite`, the pass is killed when that says no, and keeps only the memory that it stored in mid-pass. */
  function pass(after: number, mayWrite = () => true) {
    const planFor = (snapshot: Snapshot, memory: Memory) =>
      plan(snapshot, memory, { mode: "enforce", sweep: 60_000, brakes }, NOW + after * 1000);
    const rounds = runRounds(read(NOW + after * 1000), state.memory, {
      plan: planFor,
      isWritten: (check) => check.handedOver,
      isInTime: () => true,
    });
    let step = rounds.next();
    while (!step.done) {
      const order = step.value;
      const results = [] as WriteResult[];
      if (order.to === "remember") state.memory = order.memory;
      for (const { writes } of order.to === "write" ? order.tasks : [])
        for (const write of writes) {
          if (!mayWrite()) return undefined;
          results.push(carryOut(write));
          if (results.at(-1)?.outcome === "failed") break;
          if (!mayWrite()) return undefined;
        }
      step = rounds.next(
        order.to === "write"
          ? { results }
          : order.to === "reserve"
            ? { reserved: order.reservations }
            : (state.answer?.(order) ?? (order.to === "share-faults" ? { read: state.fleet } : {})),
      );
    }
    const last = step.value.plan;
    state.memory = last.memory;
    const targets = last.checks.flatMap((check) => check.targets.map(reportTarget));
    return {
      plan: last,
      left: step.value.left,
      repair: (name: string) => targets.findLast((target) => target.name === name)?.repair,
      alerts: episodesIn(last).filter(({ type }) => type === "attention"),
      callsPerson: episodesIn(last).some(({ needsPerson }) => needsPerson),
      wakeUp: last.wakeUp === undefined ? undefined : (last.wakeUp - NOW) / 1000,
    };
  }

  return Object.assign(state, {
    nodes,
    group,
    add,
    edit,
    read,
    killablePass: pass,
    /** A pass at each of these seconds. Gives the last. */
    pass: (...times: number[]) => times.map((after) => pass(after)!).at(-1)!,
    instance: (index: number) => instances.get(idOf(index))!,
    report,
    setReady: (name: string, status: string, since: number) => report(name, "Ready", status, since),
    boot: (name: string) => edit(name, { status: { nodeInfo: { bootID: "second" } } }),
    cordoned: () => [...nodes.values()].filter(({ spec }) => spec?.unschedulable).map(({ metadata }) => metadata.name),
    addPod: (
      name: string,
      node: string,
      { budget, metadata, phase }: { budget?: string; metadata?: object; phase?: string } = {},
    ) =>
      void state.pods.push({
        ...POD,
        metadata: { name, namespace: "shop", uid: `uid-${name}`, ownerReferences: [REPLICA_SET], ...metadata },
        status: { phase },
        node,
        budget,
      }),
    /** The instance is terminated, and the cloud controller deletes its Node. */
    finishTermination(index: number) {
      instances.get(idOf(index))!.state = "terminated";
      group.members = group.members.filter(({ id }) => id !== idOf(index));
      nodes.delete(`n-${index}`);
    },
  });
}
export type PlainCluster = ReturnType<typeof plainCluster>;

/** Node n-0 has been down for ten minutes. */
export function withFault(options: Parameters<typeof plainCluster>[0] = {}, status = "Unknown") {
  const cluster = plainCluster(options);
  cluster.setReady("n-0", status, -600);
  return cluster;
}
export const REPLACE_ONLY = policyOf({
  rules: [{ condition: "Ready", status: [false, "Unknown"], for: "5m", steps: ["replace"] }],
});
export const [REBOOTED, TERMINATED] = [`reboot ${idOf(0)}`, `terminate ${idOf(0)}`];

export function ofKarpenter(cluster: PlainCluster, index: number) {
  const claim = { apiVersion: "karpenter.sh/v1", kind: "NodeClaim", name: `claim-${index}`, uid: `claim-${index}` };
  cluster.edit(`n-${index}`, { metadata: { labels: { "karpenter.sh/nodepool": "gpu" }, ownerReferences: [claim] } });
  cluster.instance(index).tags = { "kubernetes.io/cluster/shop": "owned", "karpenter.sh/nodeclaim": claim.name };
}
