// One run: rounds of faults, then calm until all is mended or it should have been.
import { type ApiServer, startApiServer } from "../../infra/sandbox/api-server.ts";
import { grant } from "../../infra/sandbox/granted.ts";
import { type Stack, startStack } from "../../infra/sandbox/stack.ts";
import { HOUR, MINUTE, SECOND } from "../../shared/values/time.ts";
import { openProxy, type Proxy } from "../support/proxy.ts";
import { awsMeddler, courier } from "./aws-faults.ts";
import { type Deck, deckOf, type Kind } from "./deck.ts";
import { diceFor } from "./dice.ts";
import { CLUSTERS, createClusters, ENTRIES, FLEET_FILE, HUB } from "./fleet.ts";
import type { History } from "./history.ts";
import { meddleWithKube } from "./kube-faults.ts";
import { narrowTo, redater } from "./view.ts";
import { type Witness, witnessOf } from "./witness.ts";
import { worldOf } from "./world.ts";

const FAULTS_A_ROUND = 11;
/** For the last faults to find a request that suits them. */
const SPARE_ROUNDS = 100;
/** The budgets may be spent when the faults stop, and what waits then fits in the next hour's. */
const TIME_TO_MEND = 3 * HOUR;

export interface RunOptions {
  seed: number;
  faults: number;
  onLog?: (line: string) => void;
}

export interface Run {
  history: History;
  struck: Kind[];
}

interface Rig {
  server: ApiServer;
  stack: Stack;
  deck: Deck;
  witness: Witness;
}

async function play({ server, stack, deck, witness }: Rig, { seed, faults }: RunOptions): Promise<Run> {
  const world = worldOf(server, diceFor(seed, "world"), witness.asks);
  const gaps = diceFor(seed, "gaps");
  const now = (): number => stack.now().getTime();

  /** Nodes change only while no pass runs, so the oracle need not excuse any repair as a race. */
  async function round(after: number, mayBreak: boolean): Promise<void> {
    stack.advanceTo(now() + after);
    await world.mend(now());
    if (mayBreak) await world.breakSome(now());
    // A sweep may fail while faults last, and the next is its retry.
    await stack.sweep().catch((error: unknown) => {
      if (!mayBreak) throw error;
    });
    await stack.drain();
    await witness.allAnswered();
  }

  for (let rounds = 0; !deck.isSpent(); rounds++) {
    if (rounds > faults / FAULTS_A_ROUND + SPARE_ROUNDS)
      throw new Error(`only ${deck.struck.length} of ${faults} faults found a request to strike`);
    deck.deal(FAULTS_A_ROUND);
    await round(gaps.between(30 * SECOND, 5 * MINUTE), true);
  }

  deck.calm();
  const leftOpen = async (): Promise<string[]> => (await world.openAsks()).map(({ node }) => node);
  const deadline = now() + TIME_TO_MEND;
  while (now() < deadline && !(world.isWell() && (await leftOpen()).length === 0)) await round(11 * MINUTE, false);

  const unseen = server.writes().length - witness.writesSeen();
  if (unseen !== 0)
    throw new Error(`the API server's audit log differs by ${unseen} writes from those that were judged`);
  const history = { breakdowns: world.breakdowns, asks: witness.asks, leftOpen: await leftOpen() };
  return { history, struck: deck.struck };
}

export async function runFaults(options: RunOptions): Promise<Run> {
  const { seed, faults, onLog } = options;
  const server = await startApiServer();
  const proxies = new Map<string, Proxy>();
  let stack: Stack | undefined;
  const now = (): number => stack?.now().getTime() ?? Date.now();
  const kill = (): void => stack?.kill("reconcile");
  const deck = deckOf(faults, diceFor(seed, "deck"), now);
  const [dice, witness, redate] = [diceFor(seed, "faults"), witnessOf(now), redater(now)];

  try {
    for (const cluster of [HUB, ...CLUSTERS.map(({ name }) => name)]) {
      const proxy = await openProxy(server, (exchange) => {
        narrowTo(cluster, exchange.url);
        const forward = async () => redate(exchange.url, await witness.forward(exchange));
        return meddleWithKube({ ...exchange, forward }, deck, dice, kill);
      });
      proxies.set(cluster, proxy);
    }
    const granted = await grant(server, "enforce", "default");
    const kubeconfigOf = (cluster: string): string => granted.replace(server.url, String(proxies.get(cluster)?.url));
    await createClusters(server, kubeconfigOf);
    stack = await startStack({
      fleet: FLEET_FILE,
      secrets: Object.fromEntries(ENTRIES.map((name) => [name, kubeconfigOf(name)])),
      meddle: awsMeddler(deck, dice, kill),
      courier: courier(deck, dice),
      onLog: (_, line) => onLog?.(line),
    });
    return await play({ server, stack, deck, witness }, options);
  } finally {
    for (const proxy of proxies.values()) proxy.close();
    await Promise.all([stack?.stop(), server.stop()]);
  }
}
