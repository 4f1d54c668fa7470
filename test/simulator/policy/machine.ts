// An EC2 instance, with its Node and its pods.
import { MINUTE, stamp } from "../history.ts";
import type { Stage } from "../world/stage.ts";
import { Agent } from "./agent.ts";
import { AGENT, type Condition, type Fault, type Guard, type PolicySetup, type Protection } from "./history.ts";
import type { Pool } from "./pool.ts";

export interface Pod {
  name: string;
  /** Its disruption budget refuses evictions until then. */
  keptUntil?: number;
  grace: number;
  protection?: Protection;
  startedAt?: number;
  evictedAt?: number;
}

type Surroundings = Stage & { setup: PolicySetup; terminate(machine: Machine): void };

const BOOT_TAKES = { plain: 80, gpu: 12 * MINUTE, windows: 15 * MINUTE, metal: 25 * MINUTE };

/** Makes the NodeClaim, and gives the Node's reference to it. */
function claimFor({ workload }: Stage, name: string) {
  const type = { apiVersion: "karpenter.sh/v1", kind: "NodeClaim" };
  const { metadata } = workload.create({ ...type, metadata: { name, finalizers: ["karpenter.sh/termination"] } });
  return { ...type, name, uid: metadata.uid };
}

export class Machine {
  readonly id: string;
  readonly name: string;
  readonly zone: string;
  readonly #world: Surroundings;
  readonly agent: Agent;
  readonly pool: Pool;
  readonly launchedAt: number;
  /** One that is `leaving` still runs, behind a lifecycle hook or Karpenter's drain. */
  state: "running" | "leaving" | "shutting-down" | "terminated" = "running";
  claimDeletedAt: number | undefined;
  retirement: { at: number; dueAt: number } | undefined;
  fault: Fault | undefined;
  /** How many outages and boots keep its kubelet silent. */
  silences = 0;
  readonly guards: Guard[] = [];
  /** Besides these, it has a DaemonSet's pod. */
  pods: Pod[] = [];
  volumes: { name: string; pin: "node" | "zone" }[] = [];
  /** The annotations that people have put on its Node. */
  readonly theirMarks = new Set<string>();
  /** `either` is somebody's cordon that took the place of ours before a pass could note it. */
  cordon: "ours" | "theirs" | "either" | undefined;
  isUncordonUnseen = false;
  joinedAt: number | undefined;
  hasBeenReady = false;
  bootedAt = -Infinity;
  readonly conditions: Record<Condition, { status: string; since: number; reason?: string }> = {
    Ready: { status: "", since: 0 },
    KernelDeadlock: { status: "", since: 0 },
    [AGENT]: { status: "", since: 0 },
  };
  /** Every change of a condition's status. */
  readonly changes: { condition: Condition; at: number; from: string; to: string }[] = [];
  /** Its hardware has a fault that no reboot cures. */
  isBad = false;
  isReplacedByHand = false;
  reboots = 0;
  #podsMade = 0;
  #volumesMade = 0;

  constructor(world: Surroundings, number: number, zone: string, pool: Pool, launchedAt: number) {
    this.pool = pool;
    this.launchedAt = launchedAt;
    this.agent = new Agent(world, () => this.#agentReports());
    this.#world = world;
    this.zone = zone;
    this.id = `i-${String(number).padStart(17, "0")}`;
    this.name = `node-${String(number).padStart(3, "0")}`;
  }

  get node() {
    return this.#world.workload.get("Node", this.name);
  }

  get isReachable() {
    return this.conditions.Ready.status !== "Unknown";
  }

  get isRebootFutile() {
    return this.fault?.cause === "failed-host" || this.fault?.cause === "stopped";
  }

  get isOff() {
    return this.state === "shutting-down" || this.state === "terminated";
  }

  has = (...guards: readonly Guard[]) => guards.some((guard) => this.guards.includes(guard));
  shows = (condition: Condition) => (this.conditions[condition].status === "True") === (condition === "KernelDeadlock");

  get bootId() {
    return `boot ${this.bootedAt}`;
  }

  get isInService() {
    return (
      this.state === "running" &&
      this.node &&
      !this.cordon &&
      !this.shows("Ready") &&
      !this.fault &&
      !this.agent.finding
    );
  }

  #agentReports() {
    const { finding } = this.agent;
    const { personTakes } = this.#world.setup;
    if (finding && personTakes)
      this.#world.after(personTakes, () => {
        if (this.agent.finding !== finding || this.state !== "running") return;
        this.isReplacedByHand = true;
        this.#world.terminate(this);
      });
    this.report();
  }

  join(at = this.#world.now) {
    const metadata = {
      name: this.name,
      labels: { "kubernetes.io/hostname": this.name, "topology.kubernetes.io/zone": this.zone, ...this.pool.labels },
      ...(this.pool.isKarpenters && { ownerReferences: [claimFor(this.#world, this.name)] }),
    };
    const spec = { providerID: `aws:///${this.zone}/${this.id}` };
    this.#world.workload.create({ apiVersion: "v1", kind: "Node", metadata, spec }, at);
    this.joinedAt = at;
    this.schedule({ grace: 20 });
    this.report(at);
  }

  schedule(pod: Omit<Pod, "name">) {
    const made = { name: `${this.name}-pod-${this.#podsMade++}`, startedAt: this.#world.now, ...pod };
    // A job is bound to its node by name, which no cordon prevents.
    if (!this.cordon || pod.protection) this.pods.push(made);
    return made;
  }

  bind(pin: "node" | "zone") {
    const volume = { name: `${this.name}-disk-${this.#volumesMade++}`, pin };
    this.volumes.push(volume);
    return volume;
  }

  /** By a person. */
  setMark(key: string, isSet: boolean) {
    if (isSet) this.theirMarks.add(key);
    else this.theirMarks.delete(key);
    if (this.node)
      this.#world.workload.patch("Node", this.name, { metadata: { annotations: { [key]: isSet ? "true" : null } } });
  }

  /** Brings its Node up to date. */
  report(at = this.#world.now) {
    if (!this.node) return;
    const { fault, conditions } = this;
    const isSilent = this.silences > 0 || this.isOff || this.isRebootFutile || fault?.shows === "Unknown";
    const set = (type: Condition, status: string, reason?: string) => {
      const was = conditions[type];
      if (was.status && was.status !== status) this.changes.push({ condition: type, at, from: was.status, to: status });
      conditions[type] = { status, since: was.status === status ? was.since : at, reason };
    };
    set("Ready", isSilent ? "Unknown" : fault?.shows === "False" ? "False" : "True");
    if (!isSilent || !conditions.KernelDeadlock.status)
      set("KernelDeadlock", fault?.shows === "KernelDeadlock" ? "True" : "False");
    const { finding } = this.agent;
    if (!isSilent || !conditions[AGENT].status) set(AGENT, finding ? "False" : "True", finding?.reason);
    this.hasBeenReady ||= !this.shows("Ready");
    // Only a kubelet can finish deleting a pod.
    if (!isSilent) this.pods = this.pods.filter(({ evictedAt = Infinity, grace }) => at < evictedAt + grace);
    const annotations = {
      "weave.works/kured-reboot-in-progress": this.has("kured") ? "yes" : null,
      "karpenter.sh/do-not-repair": this.has("do-not-repair") ? "true" : null,
    };
    const taints = this.has("autoscaler") ? [{ key: "ToBeDeletedByClusterAutoscaler", effect: "NoSchedule" }] : null;
    this.#world.workload.patch("Node", this.name, {
      metadata: { annotations },
      spec: { taints },
      status: {
        nodeInfo: { bootID: this.bootId },
        conditions: Object.entries(conditions).map(([type, { status, since, reason }]) => ({
          type,
          status,
          reason,
          lastTransitionTime: stamp(since),
        })),
      },
    });
  }

  /** By a person. */
  setCordon(isCordoned: boolean) {
    if (isCordoned === (this.cordon !== undefined) || !this.node) return;
    if (!isCordoned && this.cordon !== "theirs") this.isUncordonUnseen = true;
    this.cordon = isCordoned ? (this.isUncordonUnseen ? "either" : "theirs") : undefined;
    this.#world.workload.patch("Node", this.name, { spec: { unschedulable: isCordoned || null } });
  }

  mend(fault = this.fault) {
    if (this.fault === fault) this.fault = undefined;
    this.report();
  }

  /** Whether its budget allowed it. */
  evict(pod: Pod) {
    if (this.#world.now < (pod.keptUntil ?? 0)) return false;
    pod.evictedAt ??= this.#world.now;
    this.#world.after(pod.grace, () => this.report());
    return true;
  }

  reboot() {
    const { fault } = this;
    if (fault?.cause === "dead") fault.shows = "Unknown";
    this.reboots++;
    this.silences++;
    this.#world.after(40, () => this.report());
    this.#world.after(BOOT_TAKES[this.pool.setup.hardware ?? "plain"], () => {
      this.silences--;
      if (fault?.cause !== "dead" && !this.isRebootFutile) {
        this.bootedAt = this.#world.now;
        this.agent.restart();
      }
      if (fault?.cause === "hung") this.mend(fault);
      else this.report();
    });
  }
}
