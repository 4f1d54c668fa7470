// The only file that knows the product. It stands in for the reads, the writer and the store around the real planner.
import { brakeSettings } from "../../shared/arbiter/brakes/list.ts";
import { nodeCheckSettings } from "../../shared/checks/node-health-check/settings.ts";
import { requestTypesOf } from "../../shared/checks/node-health-check/repair/request.ts";
import { nodesStillNamed } from "../../shared/checks/node-health-check/unselected.ts";
import { machineCheckSettings } from "../../shared/checks/machine-health-check/settings.ts";
import type { ObjectType } from "../../shared/objects/metadata.ts";
import { requestTypeOf, typeKey } from "../../shared/objects/remediation.ts";
import { isEnforced } from "../../shared/planner/check-plan.ts";
import type { WriteResult } from "../../shared/planner/write-results.ts";
import { type Memory, noMemory, rememberFailure } from "../../shared/planner/memory.ts";
import { plan, type Settings } from "../../shared/planner/plan.ts";
import { type Order, type OrderResult, runRounds } from "../../shared/planner/rounds.ts";
import { episodesIn } from "../../shared/reports/episodes.ts";
import type { ClusterApiState, Medik8sState, Snapshot } from "../../shared/snapshot/snapshot.ts";
import type { Task, Write } from "../../shared/snapshot/writes.ts";
import { fromMs, MINUTE, SWEEP, toMs, type Trouble } from "./history.ts";
import type { PassReport, Witness } from "./oracle/report.ts";
import type { Api, Stored } from "./world/api.ts";
import { happen } from "./world/events.ts";
import { ownerSees } from "./world/remediators/owner.ts";
import { isRequest, remediatorSees } from "./world/remediators/requests.ts";
import type { World } from "./world/world.ts";

const KILLED = Symbol("killed");
const NO_MEMORY = noMemory();
const DOWN = { failure: "the table does not answer" };

const listingsOf = (api: Api, types: ObjectType[]) =>
  new Map(types.map((type) => [typeKey(type), { items: api.list(type.kind), namespaced: true }]));

/** It asks for the same lists as `shared/read/`. The world's objects are well formed, so they are not parsed. */
function read({ management, workload, setup, ongoing, ourClockAhead }: World, memory: Memory) {
  const knownOf = (kind: string) => memory.checks.filter(({ ref }) => ref.kind === kind);
  let [clusterApi, medik8s]: [ClusterApiState?, Medik8sState?] = [];
  if (setup.api) {
    const checks = management.list("MachineHealthCheck") as ClusterApiState["checks"];
    const [known, templates] = [
      knownOf("MachineHealthCheck"),
      checks.flatMap((check) => machineCheckSettings(check).template ?? []),
    ];
    const types = [...templates, ...templates.map(requestTypeOf), ...known.flatMap((each) => each.requestTypes)];
    const object = { spec: { version: ongoing.upgrade ? "v1.34.0" : "v1.33.0" }, status: { version: "v1.33.0" } };
    const hasObject = setup.hasControlPlane || ongoing.upgrade > 0;
    clusterApi = {
      cluster: management.get("Cluster", "shop") as ClusterApiState["cluster"],
      controlPlane: hasObject ? { kind: "KubeadmControlPlane", name: "shop", contract: setup.api, object } : undefined,
      ruleSet: setup.api,
      hasModernList: true,
      checks,
      machines: (checks.length + known.length > 0 ? management.list("Machine") : []) as ClusterApiState["machines"],
      listings: listingsOf(management, types),
    };
  }
  const [checks, known] = [workload.list("NodeHealthCheck") as Medik8sState["checks"], knownOf("NodeHealthCheck")];
  if (checks.length + known.length > 0)
    medik8s = {
      checks,
      listings: listingsOf(workload, [
        ...checks.flatMap((check) => nodeCheckSettings(check).steps.map(({ template }) => template)),
        ...checks.flatMap(requestTypesOf),
        ...known.flatMap(({ requestTypes }) => requestTypes),
      ]),
      leases: { items: workload.list("Lease") },
      hasLeaseNamespace: workload.get("Namespace", "medik8s-leases") !== undefined,
      operatorLeases: { items: [] },
      openShift: {},
    };
  const expected = [
    ...(clusterApi?.machines.flatMap(({ status }) => status?.nodeRef?.name ?? []) ?? []),
    ...(medik8s ? nodesStillNamed(medik8s, known) : []),
  ];
  return {
    name: "shop",
    clusterApi,
    medik8s,
    nodes: medik8s || clusterApi?.checks.length || clusterApi?.machines.length ? workload.list("Node") : undefined,
    deletedNodes: new Set(expected.filter((name) => !workload.get("Node", name))),
    failedWrites: new Map(),
    clockSkew: -ourClockAhead * 1000,
    problems: [],
  } as Omit<Snapshot, "controls">;
}

export class Driver {
  readonly #world: World;
  readonly #witness: Witness;
  readonly #settings: Settings;
  #memory = NO_MEMORY;
  #losses = 0;
  #trouble: Trouble | undefined;
  #report!: PassReport;

  constructor(world: World, witness: Witness) {
    [this.#world, this.#witness] = [world, witness];
    const brakes = brakeSettings([{ ...world.setup.limits }], world.setup.fleetBudget);
    this.#settings = { mode: "enforce", sweep: SWEEP * 1000, brakes };
  }

  get #now() {
    return toMs(this.#world.now + this.#world.ourClockAhead);
  }

  get storedMemory() {
    return JSON.stringify(this.#memory);
  }

  /** All that a sweep over an unchanged cluster would do is to note that it has looked. */
  skipSweep() {
    const { brakes, unreachable } = this.#memory;
    if (!unreachable && brakes.seenAt !== undefined && Math.abs(this.#world.ourClockAhead) <= MINUTE)
      this.#memory = { ...this.#memory, brakes: { ...brakes, seenAt: this.#now } };
  }

  pass(): PassReport {
    const [world, now, settings] = [this.#world, this.#now, this.#settings];
    if (this.#losses !== world.table.memoryLosses) [this.#memory, this.#losses] = [NO_MEMORY, world.table.memoryLosses];
    const report: PassReport = (this.#report = { ended: "unread", writes: 0, tries: 0, left: 0, episodes: [] });
    if (world.ongoing.unreachable > 0) {
      this.#memory = rememberFailure(this.#memory, "no answer", now);
      return report;
    }
    const rounds = runRounds({ ...read(world, this.#memory), controls: this.#controls() }, this.#memory, {
      plan: (snapshot, memory) => plan(snapshot, memory, settings, now),
      isWritten: (check) => isEnforced(check, settings.mode),
      isInTime: () => true,
    });
    [this.#trouble, report.ended] = [world.troubles[0], "well"];
    try {
      let step = rounds.next();
      while (!step.done) step = rounds.next(this.#carryOut(step.value));
      const { plan: last, left } = step.value;
      this.#memory = last.memory;
      const wakeUp = last.wakeUp && Math.ceil(fromMs(last.wakeUp)) - world.ourClockAhead;
      return { ...report, wakeUp, left: left.length, episodes: episodesIn(last) };
    } catch (error) {
      if (error !== KILLED) throw error;
      return { ...report, ended: "killed" };
    }
  }

  #controls(): Snapshot["controls"] {
    if (this.#world.ongoing["table-down"]) return DOWN;
    const items = this.#world.table.orders.map(({ at, until, ...order }) => ({
      ...order,
      reason: "a test",
      at: toMs(at),
      until: until && toMs(until),
    }));
    return { items };
  }

  #ledgers() {
    const { ongoing, table } = this.#world;
    return ongoing["table-down"] ? DOWN : { cluster: { ...table.ledgers.cluster }, fleet: { ...table.ledgers.fleet } };
  }

  /** Called before each write to the cluster or the table. */
  #troubleNow(): Trouble["how"] | undefined {
    const trouble = this.#trouble;
    if (!trouble || trouble.how === "late-stop" || trouble.after-- > 0) return undefined;
    this.#trouble = void this.#world.troubles.shift();
    if (trouble.how === "killed") throw KILLED;
    return trouble.how;
  }

  #carryOut(order: Order): OrderResult {
    const { table, troubles } = this.#world;
    switch (order.to) {
      case "read-controls":
        if (this.#trouble?.how === "late-stop") {
          this.#trouble = void troubles.shift();
          happen(this.#world, { is: "stop", in: { all: true }, expires: true, for: 5 * MINUTE });
        } else if (!order.withLedgers) return {};
        return { read: { controls: this.#controls(), ...(order.withLedgers && { ledgers: this.#ledgers() }) } };
      case "reserve": {
        const refusedAt = order.reservations.findIndex(({ id, isReleased, ...limits }) =>
          (["fleet", "cluster"] as const).some((ledger) => {
            this.#troubleNow();
            if (ledger === "fleet") this.#report.tries++;
            if (table.reserve(ledger, id, this.#now, isReleased ? Infinity : (limits[ledger] ?? Infinity)))
              return false;
            table.refund(id);
            return true;
          }),
        );
        return { reserved: refusedAt < 0 ? order.reservations : order.reservations.slice(0, refusedAt) };
      }
      case "refund":
        this.#troubleNow();
        for (const { id } of order.reservations) table.refund(id);
        return { read: { ledgers: this.#ledgers() } };
      case "remember":
        this.#troubleNow();
        this.#memory = order.memory;
        this.#witness.stored();
        return {};
      case "write":
        return { results: order.tasks.flatMap((task) => this.#runTask(task)) };
    }
  }

  #runTask({ writes }: Task): WriteResult[] {
    const results: WriteResult[] = [];
    const versions = new Map<string, string | undefined>();
    for (const write of writes) {
      const key = `${write.ref.kind} ${write.ref.name}`;
      const result = this.#send(write, versions.get(key) ?? write.resourceVersion);
      results.push(result);
      if (result.outcome !== "written") break;
      versions.set(key, (result.object as Stored | undefined)?.metadata.resourceVersion);
    }
    return results;
  }

  #send(write: Write, version: string | undefined): WriteResult {
    const [world, { verb, ref }, trouble] = [this.#world, write, this.#troubleNow()];
    const api = world[write.server];
    if (trouble === "refused" || trouble === "answer-lost") this.#report.ended = "failed";
    if (trouble === "refused") return { write, outcome: "failed", why: "forbidden", isRefusal: true };
    if (trouble === "conflict") api.patch(ref.kind, ref.name, {});

    const before = api.get(ref.kind, ref.name);
    const isStale =
      (version !== undefined && version !== before?.metadata.resourceVersion) ||
      (verb === "delete" && ref.uid !== before?.metadata.uid);
    if (verb === "create" ? before : !before || isStale) return { write, outcome: "overtaken", object: before };
    const body = write.body && (JSON.parse(JSON.stringify(write.body)) as Stored);
    const object =
      verb === "create"
        ? api.create(body!)
        : verb === "patch"
          ? api.patch(ref.kind, ref.name, body!)
          : api.delete(ref.kind, ref.name);
    this.#report.writes++;

    const effect = isRequest(ref)
      ? remediatorSees(world, api, before, object)
      : ref.kind === "Machine" && ownerSees(world, object!);
    if (effect) this.#witness.saw(effect);
    return trouble === "answer-lost"
      ? { write, outcome: "failed", why: "no answer", isRefusal: false }
      : { write, outcome: "written", object };
  }
}
