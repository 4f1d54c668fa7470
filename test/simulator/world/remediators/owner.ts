// A MachineSet or control plane, which replaces a Machine that is marked for it.
import { MINUTE } from "../../history.ts";
import type { Stored } from "../api.ts";
import type { Ask, Effect } from "../ask.ts";
import type { Host } from "../host.ts";
import type { World } from "../world.ts";

const isMarked = (machine: Stored | undefined) =>
  ["HealthCheckSucceeded", "OwnerRemediated"].every((wanted) =>
    machine?.status?.conditions?.some(({ type, status }) => type === wanted && status === "False"),
  );

function refuse(host: Host) {
  const { status } = host.world.management.get("Machine", host.machineName)!;
  const refused = (holder: Stored["status"]) => ({
    conditions: holder?.conditions?.map((condition) =>
      condition.type === "OwnerRemediated" ? { ...condition, reason: "CannotBeRemediated" } : condition,
    ),
  });
  const modern = status?.v1beta2 as Stored["status"];
  host.editMachine({ status: { ...refused(status), ...(modern && { v1beta2: refused(modern) }) } });
}

export function ownerSees(world: World, machine: Stored): Effect | undefined {
  const host = world.hosts.find(({ machineName }) => machineName === machine.metadata.name)!;
  const known = [...world.asks].find((ask) => ask.host === host && ask.of === "owner");
  if (known && !isMarked(machine)) {
    known.purge();
    return { is: "withdrawn", ask: known };
  }
  if (known || !isMarked(machine) || host.isDeleting) return undefined;

  const purge = () => void world.asks.delete(ask);
  const ask: Ask = { host, api: world.management, of: "owner", kind: "MachineHealthCheck", at: world.now, purge };
  world.asks.add(ask);
  const temper = host.isInMachinePool ? "silent" : world.tempers.get("owner");
  if (temper !== "silent")
    world.after(temper === "slow" ? 25 * MINUTE : 5, () => {
      if (!world.asks.has(ask) || host.isDeleting) return;
      if (temper !== "fails") return host.retire(true);
      ask.answer = "failed";
      refuse(host);
    });
  return { is: "asked", ask };
}
