// What each event does to a plain cluster.
import type { Order } from "../world/table.ts";
import type { PolicyHappening } from "./history.ts";
import type { PlainWorld } from "./world.ts";

export function happenToPlain(world: PlainWorld, event: PolicyHappening): void {
  const machine = "host" in event && event.host !== undefined ? world.host(event.host) : undefined;
  function atEnd(undo: () => void) {
    if ("for" in event && event.for) world.after(event.for, undo);
  }
  function addUntilEnd<T>(list: T[], item: T) {
    list.push(item);
    machine?.report();
    atEnd(() => {
      list.splice(list.indexOf(item), 1);
      machine?.report();
    });
  }

  switch (event.is) {
    case "break": {
      if (!machine) return;
      const fault = (machine.fault = { shows: event.shows, cause: event.cause });
      machine.report();
      return atEnd(() => machine.mend(fault));
    }
    case "recover-in-drain":
      return void world.recoveries.push(event.after);
    case "pod":
      machine?.schedule(
        event.has === "budget" ? { grace: 20, keptUntil: world.now + event.for } : { grace: event.for },
      );
      return atEnd(() => machine?.report());
    case "cordon":
      if (!machine || machine.cordon) return;
      machine.setCordon(true);
      return atEnd(() => machine.cordon !== "ours" && machine.setCordon(false));
    case "uncordon":
      return machine?.setCordon(false);
    case "guard":
      return machine && addUntilEnd(machine.guards, event.by);
    case "cloud":
      return addUntilEnd(world.cloudTroubles, event.has);
    case "reclaim":
      return machine && world.terminate(machine);
    case "outage": {
      const inZone = world.withNodes.filter(({ zone }) => event.zone === undefined || zone === world.zone(event.zone));
      const silence = (by: number) => {
        for (const each of inZone.slice(event.spares)) {
          each.silences += by;
          each.report();
        }
      };
      silence(1);
      return atEnd(() => silence(-1));
    }
    case "stop": {
      const [scope, { table, now }] = [machine ? { cluster: "shop", node: machine.name } : {}, world];
      const order: Order = { action: "stop", scope, at: now, until: event.expires ? now + event.for : undefined };
      table.put(order);
      if (!event.expires) atEnd(() => (table.orders = table.orders.filter((other) => other !== order)));
      return;
    }
    case "lose-memory":
      world.table.memoryLosses++;
      return;
    case "trouble":
      return void world.troubles.push({ how: event.how, after: event.after });
    case "unreachable":
    case "table-down":
      world.ongoing[event.is]++;
      return atEnd(() => world.ongoing[event.is]--);
  }
}
