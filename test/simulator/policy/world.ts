// A cluster whose nodes are the instances of one Auto Scaling group. It knows nothing of the product.
import { DAY, MINUTE } from "../history.ts";
import { Stage } from "../world/stage.ts";
import type { CloudTrouble, PolicySetup } from "./history.ts";
import { Machine } from "./machine.ts";

export class PlainWorld extends Stage {
  readonly setup: PolicySetup;
  /** Every instance that there has been. */
  readonly machines: Machine[] = [];
  readonly cloudTroubles: CloudTrouble[] = [];
  /** Set while the group's latest launch is one that failed. */
  launchFailedAt: number | undefined;
  /** Each mends the next node that is drained, so long after an eviction. */
  readonly recoveries: number[] = [];

  constructor(setup: PolicySetup) {
    super();
    this.setup = setup;
    for (let index = 0; index < setup.workers; index++) this.#add(this.zone(index)).join(-2 * DAY);
  }

  zone = (index: number) => `zone-${index % this.setup.zones}`;
  has = (...troubles: readonly CloudTrouble[]) => troubles.some((trouble) => this.cloudTroubles.includes(trouble));

  get withNodes() {
    return this.machines.filter(({ node }) => node);
  }

  host(index: number): Machine | undefined {
    const running = this.withNodes.filter(({ state }) => state === "running");
    return running[index % running.length];
  }

  override get appearance() {
    const ofMachines = this.machines.map(({ state, guards }) => [state, guards]);
    return super.appearance + JSON.stringify([this.cloudTroubles, this.launchFailedAt, ofMachines]);
  }

  #add(zone: string) {
    const machine = new Machine(this, this.machines.length, zone);
    this.machines.push(machine);
    return machine;
  }

  #launch(zone: string) {
    if (this.has("launch-suspended", "launches-fail")) {
      if (!this.has("launch-suspended")) this.launchFailedAt = this.now;
      return this.after(2 * MINUTE, () => this.#launch(zone));
    }
    this.launchFailedAt = undefined;
    const machine = this.#add(zone);
    if (this.has("image-never-joins")) return;
    const starting = (machine.fault = { shows: "False", cause: "broken" } as const);
    this.after(70, () => machine.join());
    if (!this.has("image-never-ready")) this.after(95, () => machine.mend(starting));
  }

  terminate(machine: Machine) {
    if (machine.state !== "running") return;
    machine.state = "shutting-down";
    this.after(15, () => this.#launch(machine.zone));
    this.after(45, () => {
      machine.state = "terminated";
      machine.report();
      this.after(this.setup.nodeLingers, () => this.workload.purge("Node", machine.name));
    });
  }
}
