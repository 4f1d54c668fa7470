import { plain } from "../../values/text.ts";
import { timestamp } from "../../values/time.ts";
import { describeRef, digest, refOf, type KubeObject, type ObjectRef } from "../objects/metadata.ts";
import type { RemediationObject } from "../objects/remediation.ts";
import type { Reservation } from "./budget.ts";

/** Cluster API's objects live in the management cluster; Nodes and all that concerns them in the workload cluster. */
export type Server = "management" | "workload";

export interface ClusterEvent {
  server: Server;
  about: ObjectRef;
  type: "Normal" | "Warning";
  reason: string;
  message: string;
  /** Tells this occasion from others with the same words. */
  occasion: unknown;
  /** Stands for the message in its name, if the message holds numbers that change. */
  topic?: string;
}

/** What a write does to a machine, from the mildest to the gravest. */
export const EFFECTS = ["cordon", "evict", "reboot", "destroy"] as const;
export type Effect = (typeof EFFECTS)[number];

export interface Write {
  /** The last two are calls to the cloud. */
  verb: "create" | "patch" | "delete" | "evict" | "reboot" | "terminate";
  server: Server;
  ref: ObjectRef;
  subresource?: "status";
  /** The write is refused if the object has changed since this version. */
  resourceVersion?: string | undefined;
  body?: object;
  summary: string;
  /** Marks a write that no repair needs. A refusal is then a warning, with these words, and fails no pass. */
  ifRefused?: string | undefined;
  /** Marks a write that only a repair may make, but that does not start it. */
  onlyPrepares?: true;
  /** Sent only if the write succeeds. */
  events?: ClusterEvent[];
}

const SAFE = Symbol("cannot start a repair");

/** Any other write is taken to start a repair, and only the arbiter can put it in the plan. */
export type SafeWrite = Write & { [SAFE]: true };

/** Vouches that nobody takes this write as the order to repair a machine. A create never qualifies. */
export const startsNoRepair = (write: Write & { verb: "patch" | "delete" }): SafeWrite => ({ ...write, [SAFE]: true });

export const isSafe = (write: Write): write is SafeWrite => SAFE in write;

export const startsRepair = (write: Write): boolean => !isSafe(write) && !write.onlyPrepares;

/** The writes for one target or check, in order. A failure skips the rest. */
export interface Task {
  /**
   * A `repair` starts one or its next step, after any `prerequisite`. `progress` serves one that runs or ends, and
   * `routine` is plain status.
   */
  purpose: "prerequisite" | "repair" | "progress" | "routine";
  subject: string;
  writes: Write[];
  /** The gravest effect that its writes may have. Only the arbiter sets it. */
  granted?: Effect | undefined;
  /** The budget that must be taken from the store before a repair is written. */
  reservation?: Reservation | undefined;
}

/** The only tasks that a check may put in the plan by itself. */
export interface Upkeep extends Task {
  purpose: "progress" | "routine";
  writes: SafeWrite[];
}

export const writeKey = ({ server, verb, ref }: Pick<Write, "server" | "verb" | "ref">): string =>
  `${verb} ${server} ${describeRef(ref)}`;

export function patch(server: Server, object: KubeObject, body: object, summary: string): Write & { verb: "patch" } {
  return { verb: "patch", server, ref: refOf(object), resourceVersion: object.metadata.resourceVersion, body, summary };
}

export function patchStatus(
  server: Server,
  object: KubeObject,
  status: object,
  summary: string,
): Write & { verb: "patch" } {
  return { ...patch(server, object, { status }, summary), subresource: "status" };
}

export function create(server: Server, body: KubeObject & { spec?: unknown }, summary: string): Write {
  return { verb: "create", server, ref: refOf(body), body, summary };
}

export function remove(server: Server, object: KubeObject, summary: string): Write & { verb: "delete" } {
  return { verb: "delete", server, ref: refOf(object), summary };
}

export const removeRequest = (server: Server, request: RemediationObject, why: string): SafeWrite =>
  startsNoRepair(remove(server, request, why));

export function upkeepOf(purpose: Upkeep["purpose"], subject: string, writes: (SafeWrite | undefined)[]): Upkeep[] {
  const real = writes.filter((write) => write !== undefined);
  return real.length > 0 ? [{ purpose, subject, writes: real }] : [];
}

export const EVENT = { apiVersion: "v1", kind: "Event" };
export const EVENT_LABEL = "fleet-medic/event";

export function eventRef({ about, reason, message, topic = message, occasion }: ClusterEvent): ObjectRef {
  const prefix = about.name.slice(0, 200).replace(/[.-]+$/, "");
  const name = `${prefix}.${digest(16, about.kind, about.uid, reason, topic, occasion)}`;
  return { ...EVENT, namespace: about.namespace ?? "default", name };
}

/** Upstream's names for upstream's checks, since people's alerts match on them. */
function componentOf({ server, about }: ClusterEvent): string {
  if (server === "management") return "machinehealthcheck-controller";
  return about.kind === "NodeHealthCheck" ? about.kind : "fleet-medic";
}

export function eventBody(event: ClusterEvent, now: number): object {
  const { about, type, reason, message } = event;
  const { namespace, name } = eventRef(event);
  return {
    ...EVENT,
    metadata: { namespace, name, labels: { [EVENT_LABEL]: "" } },
    involvedObject: about,
    type,
    reason,
    message: plain(message),
    count: 1,
    firstTimestamp: timestamp(now),
    lastTimestamp: timestamp(now),
    source: { component: componentOf(event) },
    reportingComponent: "fleet-medic",
  };
}
