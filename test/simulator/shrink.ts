// Makes a failing history as short as it can be while it still breaks the same promise.
import type { History } from "./history.ts";
import { simulate } from "./simulate.ts";

const without = <T extends object>(object: T, key: string) => ({ ...object, [key]: undefined });
const withoutEach = <T>(list: T[]) => list.map((_, index) => list.toSpliced(index, 1));
const OPTIONS = ["api", "hasControlPlane", "reusesNames", "hasMachinePool", "fleetBudget", "runsEverySweep"];

function* simpler({ setup, events }: History): Generator<History> {
  for (const fewer of withoutEach(events)) yield { setup, events: fewer };
  const needsApi = JSON.stringify([setup, events]).includes("MachineHealthCheck");
  const setups = [
    ...withoutEach(setup.checks).map((checks) => ({ ...setup, checks })),
    ...OPTIONS.filter((key) => key !== "api" || !needsApi).map((key) => without(setup, key)),
    ...Object.keys(setup.limits ?? {}).map((key) => ({ ...setup, limits: without(setup.limits!, key) })),
    { ...setup, workers: Math.max(1, setup.workers - 1) },
    { ...setup, zones: 1 },
  ];
  for (const each of setups) yield { setup: each, events };
  for (const [index, event] of events.entries())
    for (const key of ["at", "for", "times", "count", "wave"]) {
      const value: unknown = Reflect.get(event, key);
      if (typeof value === "number")
        yield { setup, events: events.with(index, { ...event, [key]: Math.ceil(value / 2) }) };
    }
}

export function shrink(history: History): History {
  const [rule, text] = [simulate(history).violation?.rule, JSON.stringify(history)];
  for (const candidate of simpler(history)) {
    const written = JSON.stringify(candidate);
    if (written !== text && simulate(candidate).violation?.rule === rule) return shrink(JSON.parse(written) as History);
  }
  return history;
}

export function asTest(seed: number, history: History): string {
  const lines: string[] = [];
  const { violation } = simulate(history, (line) => lines.push(line));
  return [
    `// Seed ${seed}, ${violation?.message}`,
    ...lines.slice(-8).map((line) => `//   ${line}`),
    `it(${JSON.stringify(violation?.rule)}, () => {`,
    `  const { violation } = simulate({`,
    `    setup: ${JSON.stringify(history.setup)},`,
    `    events: [`,
    ...history.events.toSorted((a, b) => a.at - b.at).map((event) => `      ${JSON.stringify(event)},`),
    `    ],`,
    `  });`,
    `  expect(violation).toBeUndefined();`,
    `});`,
  ].join("\n");
}
