// NodeHealthChecks, and a cluster on paper that keeps its objects from pass to pass. Times are seconds past NOW.
import type { Snapshot } from "../../shared/snapshot/snapshot.ts";
import { objectsOn } from "../../shared/snapshot/snapshot.ts";
import type { RemediationObject } from "../../shared/objects/remediation.ts";
import { type Write, writeKey } from "../../shared/snapshot/writes.ts";
import { fold } from "../../shared/planner/fold.ts";
import { nextRound } from "../../shared/planner/rounds.ts";
import { pretend } from "../../shared/planner/simulate.ts";
import { ago, condition, node, NOW, passOver, snapshotOf, template } from "./objects.ts";

export const MEDIK8S = "remediation.medik8s.io";
export const CONTROL_PLANE = { labels: { "node-role.kubernetes.io/control-plane": "" } };
export const at = (seconds: number) => ago(-seconds);

const reference = (kind: string, name: string) => ({
  apiVersion: "remediation.example.com/v1",
  kind: `${kind}Template`,
  name,
  namespace: "default",
});
export const REBOOT = reference("Reboot", "reboot");
export const RESET = reference("Reboot", "reset");
export const REPLACE = reference("Replace", "replace");
const MULTIPLE = { annotations: { [`${MEDIK8S}/multiple-templates-support`]: "true" } };
const TEMPLATES = [template(REBOOT, MULTIPLE), template(RESET, MULTIPLE), template(REPLACE)];

/** Each step may take ten minutes. */
export const ladder = (...templates: object[]) => ({
  remediationTemplate: undefined,
  escalatingRemediations: templates.map((remediationTemplate, order) => ({
    remediationTemplate,
    order,
    timeout: "10m",
  })),
});

export const nodeCheck = ({ name = "nodes", status, ...spec }: Record<string, unknown> = {}) => ({
  apiVersion: `${MEDIK8S}/v1alpha1`,
  kind: "NodeHealthCheck",
  metadata: { name, uid: `uid-check-${String(name)}` },
  spec: { selector: {}, minHealthy: 1, remediationTemplate: REBOOT, ...spec },
  status,
});

export const lease = (name: string, holderIdentity: string, renewed: number, namespace = "medik8s-leases") => ({
  apiVersion: "coordination.k8s.io/v1",
  kind: "Lease",
  metadata: { name, namespace },
  spec: { holderIdentity, acquireTime: at(renewed), renewTime: at(renewed), leaseDurationSeconds: 60 },
});

export const stepOf = ({ metadata }: RemediationObject) =>
  `${metadata.annotations?.[`${MEDIK8S}/node-name`]} ${metadata.annotations?.[`${MEDIK8S}/template-name`]}`;

/** Holds the templates and two healthy Nodes besides the given objects. */
export function paperCluster(...objects: object[]) {
  let snapshot = snapshotOf(...objects, ...TEMPLATES, node("fine-0"), node("fine-1"));
  let clock = 0;
  const find = (kind: string, name: string) =>
    objectsOn(snapshot, "workload").find((each) => each.kind === kind && each.metadata.name === name);
  const apply = (write: Write) => {
    const task = { purpose: "progress" as const, subject: "test", writes: [write] };
    snapshot = fold(snapshot, pretend(snapshot, [task], NOW + clock * 1000));
  };
  const change = (verb: Write["verb"], { apiVersion, kind, metadata }: RemediationObject, body?: object) =>
    apply({
      verb,
      server: "workload",
      ref: { apiVersion, kind, namespace: metadata.namespace, name: metadata.name },
      body,
      summary: "",
    });
  const rehearse = () => passOver(snapshot, { after: clock });
  const requests = (): RemediationObject[] =>
    objectsOn(snapshot, "workload").filter(({ kind }) => kind === "Reboot" || kind === "Replace");

  return {
    find,
    requests,
    snapshot: () => snapshot,
    steps: () => requests().map(stepOf).sort(),
    request: (step: string) => requests().find((each) => stepOf(each) === step)!,
    leases: () => snapshot.medik8s!.leases.items!,
    status: (name = "nodes") => snapshot.medik8s!.checks.find(({ metadata }) => metadata.name === name)!.status!,
    add: (object: RemediationObject) => change("create", object, object),
    edit: (object: RemediationObject, body: object) => change("patch", object, body),
    editCheck: (spec: object, name = "nodes") => change("patch", find("NodeHealthCheck", name)!, { spec }),
    setReady: (name: string, status: string, since: number) =>
      change("patch", find("Node", name)!, { status: { conditions: [condition("Ready", status, -since)] } }),
    remove(object: RemediationObject) {
      change("delete", object);
      if (object.kind === "Node")
        snapshot = { ...snapshot, deletedNodes: new Set([...snapshot.deletedNodes, object.metadata.name]) };
    },
    /** Changes what a read would find beyond the objects. */
    read(state: Partial<NonNullable<Snapshot["medik8s"]>>) {
      snapshot = { ...snapshot, medik8s: { ...snapshot.medik8s!, ...state } };
    },

    pass(after: number, refused: Omit<Write, "summary">[] = []) {
      clock = after;
      snapshot = { ...snapshot, refusals: new Map(refused.map((write) => [writeKey(write), "it timed out"])) };
      const result = rehearse();
      snapshot = { ...result.snapshot, refusals: new Map() };
      const { wakeUp, checks } = result.settled;
      return {
        ...result,
        wakeUp: wakeUp === undefined ? undefined : (wakeUp - NOW) / 1000,
        notices: checks.flatMap(({ notices }) => notices),
        repair: (name: string) => checks.flatMap(({ targets }) => targets).find((each) => each.name === name)?.repair,
      };
    },

    /** A pass that dies after `most` writes. Yields each write once it is made. */
    *killedPass(after: number, most: number) {
      clock = after;
      for (let left = most; left > 0;) {
        const writes = nextRound(rehearse().plan.checks, snapshot).flatMap((task) => task.writes);
        if (writes.length === 0) return;
        for (const write of writes.slice(0, left)) {
          apply(write);
          yield write;
        }
        left -= writes.length;
      }
    },
  };
}
export type PaperCluster = ReturnType<typeof paperCluster>;
