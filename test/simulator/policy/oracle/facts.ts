// What is true of a plain cluster, in the manual's words.
import { DAY, HOUR, MINUTE } from "../../history.ts";
import { limitOf } from "../../oracle/brakes/rule.ts";
import { CommonCause } from "./common-cause.ts";
import { Detectors } from "./detectors.ts";
import { diagnosesOf } from "./diagnoses.ts";
import { Flaps } from "./flaps.ts";
import { AGAINST_TERMINATING, AGAINST_TOUCHING, CONDITIONS, POLICY } from "../history.ts";
import type { Diagnosis, Known, Repair } from "./known.ts";
import { Offenders } from "./offenders.ts";
import { Onsets } from "./onsets.ts";
import { Orders } from "./ordered.ts";
import type { Machine } from "../machine.ts";
import type { Pool } from "../pool.ts";
import { Retirements } from "./retirements.ts";
import { Waits } from "./waits.ts";
import type { PlainWorld } from "../world.ts";

const REBOOT_MINUTES = { plain: 10, gpu: 20, windows: 20, metal: 30 };

export class Facts implements Known {
  readonly world: PlainWorld;
  readonly policy: PlainWorld["setup"]["policy"];
  readonly onsets: Onsets;
  readonly waits: Waits;
  readonly retirements: Retirements;
  readonly commonCause: CommonCause = new CommonCause(this);
  /** How many passes were killed or failed. Each may have counted a repair that never began. */
  doubtfulPasses = 0;
  hasCloudFailed = false;
  readonly repairs: Repair[] = [];
  /** When budget was surely spent. */
  readonly starts: number[] = [];
  readonly offenders = new Offenders(this);
  readonly flaps = new Flaps(this, this.offenders);
  readonly orders = new Orders(this);
  readonly detectors = new Detectors(this);

  constructor(world: PlainWorld) {
    this.world = world;
    this.policy = world.setup.policy;
    this.onsets = new Onsets(world);
    this.waits = new Waits(world);
    this.retirements = new Retirements(world);
  }

  repairOf = (machine: Machine) => this.repairs.find((repair) => repair.isOpen && repair.machine === machine);
  diagnosesOf = (machine: Machine): Diagnosis[] =>
    diagnosesOf(this, machine).map((each) => (this.isParked(machine) ? { ...each, isSure: false } : each));
  isWell = (machine: Machine) => this.diagnosesOf(machine).length === 0;
  mayBeWell = (machine: Machine) => !this.diagnosesOf(machine).some(({ isSure }) => isSure);
  wellFor = ({ conditions }: Machine, watched = this.watched) =>
    this.world.now - Math.max(...watched.map((condition) => conditions[condition].since));

  maybeOverdue = (machine: Machine) => this.diagnosesOf(machine).filter(({ isOverdue }) => isOverdue);
  surelyOverdue = (machine: Machine) =>
    this.maybeOverdue(machine).filter(({ isSure, mayBePending }) => isSure && !mayBePending);

  get watched() {
    const { rules, flapping } = this.policy;
    return CONDITIONS.filter((condition) =>
      [...rules, flapping].some((rule) => rule?.condition === condition && rule.steps.length > 0),
    );
  }

  rebootTimeoutOf = ({ pool }: Machine) =>
    this.policy.timeouts.reboot ?? REBOOT_MINUTES[pool.setup.hardware ?? "plain"] * MINUTE;

  isUnreadable = ({ pool }: Machine) =>
    this.world.has("instances-unreadable") || (!pool.isKarpenters && this.world.has("group-unreadable"));

  isStopped({ name, pool }: Machine) {
    const pools = [undefined, pool.name, ...(pool.setup.kind === "unlabelled" ? [POLICY] : [])];
    const { table, ongoing, now } = this.world;
    const covers = table.orders.some(
      ({ action, scope, until = Infinity }) =>
        action === "stop" && now < until && (scope.node ?? name) === name && pools.includes(scope.pool),
    );
    return covers || ongoing["table-down"] > 0;
  }

  /** Stopped in Standby, as far as the cloud can tell. */
  isParked = (machine: Machine) =>
    machine.has("standby") &&
    machine.fault?.cause === "stopped" &&
    machine.state === "running" &&
    !this.world.has("instances-unreadable", "group-unreadable");

  isDownOnPurpose = (machine: Machine) =>
    machine.shows("Ready") &&
    (machine.has("autoscaler") || machine.node?.metadata.deletionTimestamp !== undefined || this.isParked(machine));

  outageOf(machine: Machine) {
    const { withNodes, setup, now } = this.world;
    const { clusterBlackout = { percent: 60, atLeast: 3 }, zoneOutage = { percent: 55, atLeast: 3 } } =
      setup.limits ?? {};
    const counted = withNodes.filter((each) => !this.isDownOnPurpose(each));
    function isOut(machines: Machine[], { percent, atLeast }: typeof zoneOutage) {
      const up = machines.filter((each) => !each.shows("Ready")).length;
      const down = machines.filter((each) => each.shows("Ready") && now - each.conditions.Ready.since <= DAY).length;
      return (up === 0 && machines.length >= 2) || (down >= atLeast && down * 100 >= percent * (up + down));
    }
    const inZone = counted.filter(({ zone }) => zone === machine.zone);
    if (isOut(counted, clusterBlackout)) return "ClusterBlackout";
    return inZone.length < counted.length && isOut(inZone, zoneOutage) ? "ZoneOutage" : undefined;
  }

  /** Karpenter marks the Node a second after it has deleted the NodeClaim by itself. Until then nothing that is read shows it. */
  #isLeavingUnseen = (machine: Machine) =>
    this.world.now <= (machine.claimDeletedAt ?? -Infinity) + 1 &&
    machine.node?.metadata.deletionTimestamp === undefined &&
    !this.repairOf(machine)?.sent.has("replace");

  isGuarded = (machine: Machine) =>
    machine.has(...AGAINST_TOUCHING) ||
    (machine.state !== "running" && !this.#isLeavingUnseen(machine)) ||
    (machine.pool.setup.kind === "managed" && this.world.has("eks-repairs-nodes")) ||
    this.isUnreadable(machine);

  mayNotBeTerminated = ({ has, pool }: Machine) =>
    has(...AGAINST_TERMINATING) ||
    (!pool.isKarpenters && this.world.has("launch-suspended", "terminate-suspended", "refresh")) ||
    this.world.now < (pool.launchFailedAt ?? -Infinity) + HOUR;

  /** It is owed no machine, and that can be read. */
  isWhole(pool: Pool) {
    const own = this.world.machines.filter((each) => each.pool === pool);
    if (this.world.has("instances-unreadable", "group-unreadable")) return false;
    if (pool.isKarpenters) return own.every(({ state }) => state !== "leaving");
    const serving = own.filter(
      (each) => each.state === "running" && each.node && !each.shows("Ready") && !each.has("standby"),
    );
    return serving.length >= pool.setup.size;
  }

  /** No Node that could be its replacement has been Ready, or Karpenter still keeps its instance. And the product can know that one is owed. */
  isAwaited({ machine, recorded, sent, memoryLosses, isSeenReplaced }: Repair) {
    const { machines, table } = this.world;
    const hasCome = machine.pool.isKarpenters
      ? machine.isOff
      : machines.some(
          ({ pool, joinedAt = -Infinity, hasBeenReady }) =>
            pool === machine.pool && hasBeenReady && joinedAt >= recorded.replace!,
        ) || this.isWhole(machine.pool);
    const isKnown = machine.node !== undefined || memoryLosses === table.memoryLosses;
    return sent.has("replace") && machine.state !== "running" && !hasCome && !isSeenReplaced && isKnown;
  }

  /** Only if its node has been unhealthy ever since it began, and its step has not timed out. */
  #surelyTakesSlot(repair: Repair) {
    const { machine, recorded, since } = repair;
    const { now } = this.world;
    const { timeouts } = this.policy;
    if (!repair.isOpen || repair.isWaiting || repair.wasWell || now >= since + HOUR) return false;
    if (recorded.replace !== undefined) return this.isAwaited(repair) && now <= recorded.replace + timeouts.replace;
    const { reboot = now } = recorded;
    const isDrainedAgain = (repair.drainSince ?? -Infinity) > reboot;
    return machine.node !== undefined && (now <= reboot + this.rebootTimeoutOf(machine) || isDrainedAgain);
  }

  /** The brake that leaves no room for one more repair. */
  paceBrakeOn(machine: Machine) {
    const { withNodes, setup, now } = this.world;
    const { tooManyInFlight = { percent: 10, atLeast: 1 }, hourlyBudget = { percent: 25, atLeast: 3 } } =
      setup.limits ?? {};
    const running = this.repairs.filter((repair) => repair.machine !== machine && this.#surelyTakesSlot(repair));
    if (running.length >= limitOf(tooManyInFlight, withNodes.length)) return "TooManyInFlight";
    const spent = this.starts.filter((at) => now < at + HOUR);
    return spent.length >= limitOf(hourlyBudget, withNodes.length) ? "HourlyBudget" : undefined;
  }
}
