import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type PassResult, runPass, stateAfter } from "../../pass/pass.ts";
import { nextPassAt } from "../../pass/wake-up.ts";
import type { Destination } from "../../read/snapshot.ts";
import { earliest, MINUTE } from "../../values/time.ts";
import { type ClusterOptions, ownCluster, PARALLEL_CLUSTERS, workloadOf } from "../own-cluster.ts";
import { type PassOptions, setUpPass } from "../pass-setup.ts";

export interface ReconcileRequest extends ClusterOptions, PassOptions {
  enforce?: boolean;
  watch?: boolean;
}

const PASS_LIMIT = 10 * MINUTE;

/** Makes passes from this machine, and answers with how many failed. With `watch` it never ends. */
export async function reconcile(
  request: ReconcileRequest,
  onPass: (result: PassResult) => void,
  warn: (message: string) => void,
): Promise<number> {
  const startSweep = ownCluster(request);
  const { store, settingsFor, policies, ec2 } = await setUpPass(request, request.enforce ? "enforce" : "observe");
  const wakeUps = new Map<string, { destination: Destination; at: number }>();
  let failures = 0;

  async function passOver(destination: Destination): Promise<void> {
    const [cluster, now] = [destination.name, Date.now()];
    const claim = await store.claim({ cluster, notBefore: now, now, until: now + PASS_LIMIT + MINUTE });
    if (claim.outcome !== "claimed") {
      failures++;
      return warn(`${cluster}: another pass is at work on it; try again`);
    }
    const { state, token } = claim;
    const settings = settingsFor(cluster);
    const result = await runPass({
      destination,
      settings,
      store,
      memory: state.memory,
      saveMemory: (memory) => store.save(cluster, token, { ...state, memory }),
      deadline: now + PASS_LIMIT,
    });
    // A pass without brakes sees no outage, and must not make the deployed ones forget theirs.
    const memory = request.brakes ? result.memory : { ...result.memory, brakes: state.memory.brakes };
    await store.endClaim(cluster, token, stateAfter(state, { ...result, memory }));

    if (result.failure !== undefined) failures++;
    const at = nextPassAt(result, undefined, Date.now());
    onPass({ ...result, wakeUp: at });
    if (at !== undefined) wakeUps.set(cluster, { destination, at });
    await pLimit(PARALLEL_CLUSTERS).map(result.workloads, (workload) => passOver(workloadOf(destination, workload)));
  }

  if (request.enforce && request.brakes && request.stage === undefined)
    warn(
      "note: without --stage, the stop switch, the fleet's budget and earlier runs' outages and repairs are not seen",
    );
  do {
    const nextSweep = Date.now() + settingsFor(request.cluster ?? "").sweep;
    wakeUps.clear();
    await passOver({ ...startSweep(), policies, ec2 });
    while (request.watch && Date.now() < nextSweep) {
      const next = earliest([nextSweep, ...[...wakeUps.values()].map(({ at }) => at)]) ?? nextSweep;
      await sleep(Math.max(0, next - Date.now()));
      const due = [...wakeUps.values()].filter(({ at }) => at <= Date.now());
      for (const { destination } of due) wakeUps.delete(destination.name);
      await pLimit(PARALLEL_CLUSTERS).map(due, ({ destination }) => passOver(destination));
    }
  } while (request.watch);
  return failures;
}
