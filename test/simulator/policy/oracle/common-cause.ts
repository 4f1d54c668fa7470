// Where many nodes have a fault, no Ready one is touched, one that is down is tried, and a person is paged.
import { DAY, HOUR } from "../../history.ts";
import type { Machine } from "../machine.ts";
import type { Pool } from "../pool.ts";
import type { Detectors } from "./detectors.ts";
import { demand, type Diagnosis, type Known, type Repair, STARTUP } from "./known.ts";

interface Facts extends Known {
  detectors: Detectors;
  isAwaited(repair: Repair): boolean;
  isParked(machine: Machine): boolean;
  isUnreadable(machine: Machine): boolean;
  mayBeWell(machine: Machine): boolean;
  outageOf(machine: Machine): string | undefined;
  rebootTimeoutOf(machine: Machine): number;
}

const isMany = (count: number, size: number) => count >= 3 && count * 5 > size;
const isBroken = (count: number, size: number) => isMany(count, size) || (count >= 2 && count >= size);
const isUnplanned = ({ cause }: Diagnosis) => cause !== "order" && cause !== "retirement";
const isLeaving = ({ has, node }: Machine) => has("autoscaler") || node?.metadata.deletionTimestamp !== undefined;
const within = (pool: Pool, machines: Machine[]) => machines.filter((each) => each.pool === pool).length;

export class CommonCause {
  readonly #facts: Facts;
  /** By pool: since when every pass has surely found it there, and what those passes saw of its trials. */
  readonly #known = new Map<Pool, { since: number; hasFailed?: boolean; terminated?: Repair | undefined }>();
  #memoryLosses = 0;
  /** The pools in which a trial may have failed, or may still have to be seen to work. */
  readonly #mayBeUnsettled = new Set<Pool>();

  constructor(facts: Facts) {
    this.#facts = facts;
  }

  /** The machines whose Node is gone, and whose replacement the product may still wait for. */
  get #mayBeAwaited() {
    const { repairs, world } = this.#facts;
    return repairs.flatMap(({ machine, isOpen, step, lastWriteAt, isSeenReplaced }) =>
      isOpen && !machine.node && step === "replace" && !isSeenReplaced && world.now <= lastWriteAt + DAY + HOUR
        ? machine
        : [],
    );
  }

  #counts = (machine: Machine, diagnosis: Diagnosis) =>
    diagnosis.isSure && isUnplanned(diagnosis) && !this.#facts.detectors.mayBeSuspect(machine, diagnosis.fault);

  #isDue = (machine: Machine) => this.#facts.surelyOverdue(machine).some((each) => this.#counts(machine, each));

  #isSurelyAffected(machine: Machine) {
    const facts = this.#facts;
    const repair = this.#facts.repairOf(machine);
    if (!(machine.node && machine.state === "running") && !(repair && facts.isAwaited(repair))) return false;
    if (repair)
      return (
        !repair.isOrdered &&
        repair.diagnoses.every(({ cause }) => cause !== "retirement") &&
        (machine.node ? !facts.mayBeWell(machine) : facts.world.now < repair.recorded.replace! + DAY) &&
        !facts.outageOf(machine)
      );
    const faults = facts.diagnosesOf(machine).filter((each) => this.#counts(machine, each));
    const mayBeStarting = facts.world.now <= machine.joinedAt! + STARTUP;
    return (
      faults.length > 0 && !mayBeStarting && !isLeaving(machine) && !facts.isParked(machine) && !facts.outageOf(machine)
    );
  }

  get #maybeAffected() {
    const facts = this.#facts;
    const faulty = facts.world.withNodes.filter(
      (each) => facts.repairOf(each) ?? facts.diagnosesOf(each).some(isUnplanned),
    );
    return [...faulty, ...this.#mayBeAwaited];
  }

  /** The machines that it surely applies to. While the cloud cannot be read, the pools are not known. */
  get #surely() {
    const { world } = this.#facts;
    if (world.has("instances-unreadable", "group-unreadable")) return [];
    const possible = this.#maybeAffected;
    if (possible.length < 2) return [];
    const affected = possible.filter((each) => this.#isSurelyAffected(each));
    if (affected.length < 2) return [];
    const all = [...world.withNodes, ...this.#mayBeAwaited];
    const broken = world.pools.filter((pool) => isBroken(within(pool, affected), within(pool, all)));
    // Any pool with two faults may be the worst, outside which there must be three.
    const isClusterWide =
      isMany(affected.length, all.length) &&
      world.pools.every((pool) => within(pool, possible) < 2 || affected.length - within(pool, affected) >= 3);
    return isClusterWide ? affected : affected.filter(({ pool }) => broken.includes(pool));
  }

  /** Without a machine, whether it may apply anywhere. */
  mayApply(machine?: Machine) {
    const isUnsettled = machine ? this.#mayBeUnsettled.has(machine.pool) : this.#mayBeUnsettled.size > 0;
    return isUnsettled || this.#mayBeMany(machine?.pool);
  }

  #mayBeMany(own?: Pool) {
    const facts = this.#facts;
    const affected = this.#maybeAffected;
    const { withNodes, pools, has } = facts.world;
    if (has("instances-unreadable", "group-unreadable")) return affected.length >= 2;
    const counted = withNodes.filter((each) => !affected.includes(each) && !isLeaving(each));
    const isOut = (pool: Pool) => isBroken(within(pool, affected), within(pool, affected) + within(pool, counted));
    if (pools.some((pool) => (own ?? pool) === pool && isOut(pool))) return true;
    // Three faults must lie outside a pool that is surely broken.
    const sure = this.#surely;
    const worst = Math.max(
      ...pools.map((pool) =>
        isBroken(within(pool, sure), within(pool, affected) + within(pool, counted)) ? within(pool, sure) : 0,
      ),
    );
    return affected.length - worst >= 3 && isMany(affected.length, affected.length + counted.length);
  }

  #awaitsResult(repair: Repair) {
    const facts = this.#facts;
    const { machine, sent, recorded, since } = repair;
    const { now } = facts.world;
    if (now >= since + HOUR || repair.isWaiting) return false;
    if (sent.has("replace")) return facts.isAwaited(repair) && now <= recorded.replace! + facts.policy.timeouts.replace;
    return (
      repair.step === "reboot" &&
      sent.has("reboot") &&
      machine.shows("Ready") &&
      now <= recorded.reboot! + facts.rebootTimeoutOf(machine)
    );
  }

  checkTouch(machine: Machine, what: string) {
    const facts = this.#facts;
    const affected = this.#surely;
    if (!affected.includes(machine)) return;
    demand(machine.shows("Ready"), "a common cause takes no Ready node out of service", machine, `is ${what}`);
    const known = this.#memoryLosses === facts.world.table.memoryLosses ? this.#known.get(machine.pool) : undefined;
    demand(!known?.hasFailed, "a failed trial holds the rest", machine, `is ${what}`);
    const { terminated } = known ?? {};
    demand(
      !terminated || facts.repairOf(machine)?.hasTriedReplace || this.#mayHaveHelped(terminated),
      "the next trial waits for a healthy new node",
      machine,
      `is ${what} after ${terminated?.machine.name}`,
    );
    const trial = facts.repairs.find(
      (each) => each.isOpen && each.machine !== machine && affected.includes(each.machine) && this.#awaitsResult(each),
    );
    demand(!trial, "a common cause has one trial at a time", machine, `is ${what} beside ${trial?.machine.name}`);
    const others = facts.world.otherClusters.reduce((sum, { count }) => sum + count, 0);
    demand(others < 2, "no trial goes on in the third cluster", machine, `is ${what}`);
  }

  #mayHaveHelped({ machine, beganAt }: Repair) {
    const facts = this.#facts;
    return facts.world.withNodes.some(
      (each) => each.pool === machine.pool && (each === machine || each.joinedAt! >= beganAt) && facts.mayBeWell(each),
    );
  }

  #noteUnsettled(endedWell: boolean) {
    const facts = this.#facts;
    const affected = this.#maybeAffected;
    // A trial that failed holds a pool that joins the others later, though that repair may have ended by then.
    const mayHaveTried = affected.some(
      (each) => facts.repairOf(each) ?? (each.joinedAt! > 0 || this.#mayBeUnsettled.has(each.pool)),
    );
    for (const pool of facts.world.pools)
      if (within(pool, affected) === 0) {
        if (endedWell && !affected.some((each) => facts.outageOf(each) ?? facts.isUnreadable(each)))
          this.#mayBeUnsettled.delete(pool);
      } else if (mayHaveTried && !this.#mayBeUnsettled.has(pool) && this.#mayBeMany(pool))
        this.#mayBeUnsettled.add(pool);
  }

  #noteTrials(pool: Pool, affected: Machine[]) {
    const facts = this.#facts;
    const { now } = facts.world;
    const known = this.#known.get(pool) ?? { since: now };
    this.#known.set(pool, known);
    for (const machine of affected) {
      const repair = facts.repairOf(machine);
      const isAwaited = repair !== undefined && facts.isAwaited(repair);
      if (isAwaited) known.terminated = repair;
      known.hasFailed ||=
        (isAwaited && now > repair.recorded.replace! + facts.policy.timeouts.replace) ||
        (machine.joinedAt! > known.since && !machine.isOff && this.#isDue(machine));
    }
    if (known.terminated && this.#mayHaveHelped(known.terminated)) known.terminated = undefined;
  }

  passEnded(endedWell: boolean, isPaged: boolean) {
    const facts = this.#facts;
    const { table, pools } = facts.world;
    const affected = endedWell ? this.#surely : [];
    this.#noteUnsettled(endedWell);
    if (this.#memoryLosses !== table.memoryLosses) this.#known.clear();
    this.#memoryLosses = table.memoryLosses;
    for (const pool of pools) {
      const own = affected.filter((each) => each.pool === pool);
      if (own.length > 0) this.#noteTrials(pool, own);
      else this.#known.delete(pool);
    }
    const due = affected.find((each) => facts.repairOf(each) ?? this.#isDue(each));
    if (due) demand(isPaged, "a common cause calls a person", due, "is one of many, and nobody is called");
  }
}
