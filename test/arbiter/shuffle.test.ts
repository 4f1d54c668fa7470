import fc from "fast-check";
import { expect, it } from "vitest";
import { CONTROL_PLANE, ladder, nodeCheck, REBOOT, REPLACE } from "../support/node-checks.ts";
import { HANDED_OVER, machine, machineCheck, node, template } from "../support/objects.ts";
import { control, world } from "./world.ts";

const NAMES = ["a", "b", "c", "d"];
const checkShape = fc.record({
  kind: fc.constantFrom("owner", "template", "plain", "ladder"),
  pool: fc.constantFrom(undefined, "x", "y"),
  timeout: fc.constantFrom(300, 700, 2000),
  limit: fc.constantFrom(1, 3, 30),
  isStopped: fc.constantFrom(false, false, false, true),
  isOurs: fc.constantFrom(true, true, true, false),
});
const nodeShape = fc.record({
  pool: fc.constantFrom("x", "y"),
  downFor: fc.constantFrom(0, 0, 0, 0, 0, 100, 600, 900),
  isControlPlane: fc.constantFrom(false, false, false, true),
});
type Shape<T> = T extends fc.Arbitrary<infer Value> ? Value : never;

function checkOf({ kind, pool, timeout, limit, isOurs }: Shape<typeof checkShape>, name: string) {
  const selector = pool ? { matchLabels: { pool } } : {};
  if (kind === "plain" || kind === "ladder") {
    const unhealthyConditions = [{ type: "Ready", status: "Unknown", duration: `${timeout}s` }];
    const steps = kind === "ladder" && ladder(REPLACE, REBOOT);
    return nodeCheck({ name, selector, unhealthyConditions, minHealthy: undefined, maxUnhealthy: limit, ...steps });
  }
  const templateRef = kind === "template" ? { ...REBOOT, namespace: undefined } : undefined;
  const remediation = JSON.parse(JSON.stringify({ triggerIf: { unhealthyLessThanOrEqualTo: limit }, templateRef }));
  return machineCheck({ name, selector, timeout, remediation, annotations: isOurs ? HANDED_OVER : {} });
}

/** What three passes start and hold, with nothing in it that names a check. */
function decisionsOf(
  checks: Shape<typeof checkShape>[],
  nodes: Shape<typeof nodeShape>[],
  names: string[],
  order: number[],
) {
  const pairs = nodes.flatMap(({ pool, downFor, isControlPlane }, index) => [
    machine(`n-${index}`, { labels: { pool, ...(isControlPlane && { "cluster.x-k8s.io/control-plane": "" }) } }),
    node(`n-${index}`, downFor ? "Unknown" : "True", downFor, {
      labels: { pool, ...(isControlPlane && CONTROL_PLANE.labels) },
    }),
  ]);
  const objects = order.flatMap((index) => (checks[index] ? checkOf(checks[index], names[index]!) : []));
  const cluster = world([...objects, template(REBOOT), template(REPLACE), ...pairs]);
  cluster.order(
    ...checks.flatMap(({ isStopped }, index) =>
      isStopped ? control("stop", { cluster: cluster.name, check: names[index] }) : [],
    ),
  );
  return [0, 700, 4000].map((after) => {
    const { started, held, written, settled } = cluster.pass(after);
    const kinds = settled.view.proposals.flatMap(({ target, running }) =>
      running ? `${target.object.kind} ${target.machine}` : [],
    );
    return {
      started,
      held,
      kinds: kinds.sort(),
      created: written.filter((write) => write.startsWith("create Re")).sort(),
    };
  });
}

it("decides the same, whatever the checks are called and in whatever order they come", () => {
  let starts = 0;
  fc.assert(
    fc.property(
      fc.array(checkShape, { minLength: 2, maxLength: 4 }),
      fc.array(nodeShape, { minLength: 6, maxLength: 24, size: "max" }),
      fc.shuffledSubarray(NAMES, { minLength: 4 }),
      fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }),
      (checks, nodes, names, order) => {
        const expected = decisionsOf(checks, nodes, NAMES, [0, 1, 2, 3]);
        expect(decisionsOf(checks, nodes, names, order)).toEqual(expected);
        starts += expected.flatMap(({ started }) => started).length;
      },
    ),
    { seed: 1, numRuns: 150 },
  );
  expect(starts).toBeGreaterThan(100);
});
