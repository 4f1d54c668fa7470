// The ground truth: nodes break, some recover alone, and a pretend remediator mends those that it is asked to.
import type { ApiServer } from "../../infra/sandbox/api-server.ts";
import * as example from "../../infra/sandbox/example-clusters.ts";
import { HOUR, MINUTE, SECOND } from "../../shared/values/time.ts";
import { askOf } from "./asks.ts";
import type { Dice } from "./dice.ts";
import { type Cluster, CLUSTERS, firstNodes, LIMITS, objectsOf } from "./fleet.ts";
import type { Ask, Breakdown, Step } from "./history.ts";

/** Any more would close a gate for good, since nothing is mended while it is closed. */
const MOST_DOWN = 4;
/** `RepairLoop` waits for a person, so a node that may have had this many recent repairs is not broken again. */
const LOOP = { times: 3, within: 7 * HOUR };
const MACHINES = { apiVersion: "cluster.x-k8s.io/v1beta2", kind: "Machine" };

interface Ailment {
  breakdown: Breakdown;
  cluster: Cluster;
  cure: Step;
  endsAt: number;
  isInHand: boolean;
}

export interface World {
  breakdowns: Breakdown[];
  openAsks(): Promise<Pick<Ask, "node" | "step">[]>;
  mend(now: number): Promise<void>;
  breakSome(now: number): Promise<void>;
  isWell(): boolean;
}

export function worldOf(server: ApiServer, dice: Dice, asks: readonly Ask[]): World {
  const breakdowns: Breakdown[] = [];
  const ailments = new Map<string, Ailment>();
  const nodes = new Map(CLUSTERS.map((cluster) => [cluster, new Set(firstNodes(cluster))]));
  let replacements = 0;

  const setReady = (name: string, ready: string, since: number): Promise<unknown> =>
    server.patchStatus(example.node(name), example.node(name, ready, new Date(since)).status);

  async function openAsks(): Promise<Pick<Ask, "node" | "step">[]> {
    const lists = await Promise.all([example.reboots, example.reprovisions, MACHINES].map(server.list));
    return lists.flat().flatMap((object) => askOf(object) ?? []);
  }

  async function replace(node: string, cluster: Cluster): Promise<void> {
    const name = `${cluster.name}-new-${replacements++}`;
    for (const object of objectsOf(node, cluster)) await server.remove(object);
    await server.create(...objectsOf(name, cluster));
    nodes.get(cluster)?.add(name).delete(node);
  }

  async function mend(now: number): Promise<void> {
    for (const { node, step } of await openAsks()) {
      const ailment = ailments.get(node);
      if (!ailment || ailment.isInHand || step !== ailment.cure) continue;
      ailment.isInHand = true;
      ailment.endsAt = Math.min(ailment.endsAt, dice.chance(0.5) ? now : now + dice.between(0, 9 * MINUTE));
    }
    for (const [node, { breakdown, cluster, cure, endsAt, isInHand }] of ailments) {
      if (endsAt > now) continue;
      await (cure === "replace" && isInHand ? replace(node, cluster) : setReady(node, "True", now));
      breakdown.until = now;
      ailments.delete(node);
    }
  }

  async function breakDown(node: string, cluster: Cluster, now: number): Promise<void> {
    const breakdown = { cluster: cluster.name, node, from: now - (now % SECOND) };
    const isStubborn = cluster.repairsBy === "ladder" && dice.chance(0.35);
    const cure = cluster.repairsBy === "owner" ? "replace" : isStubborn ? "reprovision" : "reboot";
    // Of those that recover alone, most do so before their timeout.
    const lasts = dice.chance(0.4) ? dice.between(0, LIMITS.unreadyFor * (dice.chance(0.7) ? 1 : 4)) : Infinity;
    await setReady(node, dice.chance(0.5) ? "False" : "Unknown", breakdown.from);
    breakdowns.push(breakdown);
    ailments.set(node, { breakdown, cluster, cure, endsAt: now + lasts, isInHand: false });
  }

  async function breakSome(now: number): Promise<void> {
    const asked = new Set((await openAsks()).map(({ node }) => node));
    // A repair counts even if its request was lost, so every breakdown that reached its timeout may have counted.
    const due = breakdowns.filter(
      ({ from, until = now }) => until - from >= LIMITS.unreadyFor && now < until + LOOP.within,
    );
    const mayLoop = (name: string): boolean => due.filter(({ node }) => node === name).length >= LOOP.times;
    const lastRepair = (name: string): number =>
      asks.findLast(({ node, step }) => node === name && step !== "reprovision")?.at ?? 0;
    for (const [cluster, names] of nodes) {
      const room = MOST_DOWN - [...names].filter((name) => ailments.has(name)).length;
      const sound = dice
        .shuffled([...names])
        .filter((name) => !ailments.has(name) && !asked.has(name) && !mayLoop(name));
      // A node that has just been repaired is the likeliest to fail again.
      if (dice.chance(0.5)) sound.sort((a, b) => lastRepair(b) - lastRepair(a));
      const count = dice.chance(0.25) ? dice.between(1, MOST_DOWN + 1) : 0;
      for (const node of sound.slice(0, Math.min(room, count))) await breakDown(node, cluster, now);
    }
  }

  return { breakdowns, openAsks, mend, breakSome, isWell: () => ailments.size === 0 };
}
