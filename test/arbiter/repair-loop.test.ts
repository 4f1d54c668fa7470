import { expect, it } from "vitest";
import { at, nodeCheck, REBOOT } from "../support/node-checks.ts";
import {
  cluster as clusterObject,
  healthyPairs,
  machine,
  machineCheck,
  node,
  template,
  V1,
} from "../support/objects.ts";
import { control, HOUR, nodesOnly, UNPACED, world, zone } from "./world.ts";

const ofPool = (name: string, born: number, options: { apiVersion?: string; status?: object } = {}, pool = "web") =>
  machine(name, {
    ...options,
    labels: { "cluster.x-k8s.io/deployment-name": pool },
    metadata: { creationTimestamp: at(born) },
    status: { nodeRef: undefined, ...options.status },
  });

/** Each replacement is made when the last is deleted, and judged 700 seconds later. */
function failToStart(cluster: ReturnType<typeof world>, rounds: number[], options = {}) {
  return rounds.map((round) => {
    cluster.replace([`web-${round - 1}`], ofPool(`web-${round}`, round * 700, options));
    return cluster.pass((round + 1) * 700);
  });
}
const startsOf = (passes: { started: string[] }[]) => passes.flatMap(({ started }) => started);

it("stops a pool after three replacements in a row fail to start, until it is released", () => {
  const cluster = world([machineCheck(), ...zone("a", 5)], UNPACED);
  const passes = failToStart(cluster, [0, 1, 2, 3]);
  expect(startsOf(passes)).toEqual(["web-0", "web-1", "web-2"]);
  expect(passes[3]).toMatchObject({ held: { "web-3": "RepairLoop" }, notices: ["Warning RepairHeld"] });

  cluster.replace([], ofPool("db-0", 0, {}, "db"));
  expect(cluster.pass(48 * HOUR)).toMatchObject({ held: { "web-3": "RepairLoop" }, started: ["db-0"] });
  cluster.order(control("release", { cluster: cluster.name, pool: "web" }, 49 * HOUR, 50 * HOUR));
  expect(cluster.pass(51 * HOUR).started).toEqual(["web-3"]);
});

it("counts replacements that their provider fails before they get a Node", () => {
  const cluster = world([machineCheck(), clusterObject({ apiVersion: V1 }), ...healthyPairs(5, V1)], UNPACED);
  const passes = failToStart(cluster, [0, 1, 2, 3], { apiVersion: V1, status: { failureReason: "CreateError" } });
  expect(startsOf(passes)).toEqual(["web-0", "web-1", "web-2"]);
  expect(passes[3]?.held).toEqual({ "web-3": "RepairLoop" });
});

it("counts afresh once a newer Machine of the pool has started", () => {
  const cluster = world([machineCheck(), ...zone("a", 5)], UNPACED);
  failToStart(cluster, [0, 1, 2]);
  cluster.replace([], ofPool("good", 2000, { status: { nodeRef: { name: "good" } } }), node("good"));
  expect(startsOf(failToStart(cluster, [3]))).toEqual(["web-3"]);
});

it.each([
  [1, 3],
  [2, 4],
])("of four faults of one node, %i hours apart, repairs %i", (hours, repairs) => {
  const cluster = world([nodeCheck(), template(REBOOT), ...nodesOnly(zone("a", 5))]);
  const passes = [0, 1, 2, 3].map((round) => {
    const start = round * hours * HOUR;
    cluster.setReady(["a-0"], "Unknown", start - 600);
    const pass = cluster.pass(start);
    cluster.setReady(["a-0"], "True", start + 100);
    cluster.pass(start + 120);
    return pass;
  });
  expect(startsOf(passes)).toHaveLength(repairs);
  expect(passes[3]?.held["a-0"]).toBe(repairs === 3 ? "RepairLoop" : undefined);
});
