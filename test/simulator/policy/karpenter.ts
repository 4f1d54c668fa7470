// Karpenter drains the Node of a deleted NodeClaim itself, with no deadline unless the claim gives one.
import { MINUTE, stamp } from "../history.ts";
import type { Stage } from "../world/stage.ts";
import type { Machine } from "./machine.ts";
import type { PlainWorld } from "./world.ts";

export const TERMINATE_AT = "karpenter.sh/nodeclaim-termination-timestamp";
/** After this a person removes the pods that keep it. */
const STUCK_AT_MOST = 180 * MINUTE;

export const hasDeadline = ({ workload }: Stage, { name }: Machine) =>
  workload.get("NodeClaim", name)?.metadata.annotations?.[TERMINATE_AT] !== undefined;

export function finalize(world: PlainWorld, machine: Machine) {
  if (machine.state !== "running") return;
  machine.state = "leaving";
  const deletedAt = (machine.claimDeletedAt = world.now);
  function drain() {
    const isForced = hasDeadline(world, machine) || world.now > deletedAt + STUCK_AT_MOST;
    const kept = machine.pods.filter(
      (pod) => pod.evictedAt === undefined && (pod.protection === "do-not-disrupt" || !machine.evict(pod)),
    );
    if (isForced || kept.length === 0) world.shutDown(machine);
    else world.after(MINUTE, drain);
  }
  world.after(1, () =>
    world.workload.patch("Node", machine.name, { metadata: { deletionTimestamp: stamp(world.now) } }),
  );
  world.after(10, drain);
  if (!machine.pool.setup.podsFitElsewhere) world.after(15, () => world.launch(machine));
}
