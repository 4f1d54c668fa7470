// One core's share of the seeds.
import { parentPort, workerData } from "node:worker_threads";
import { generate } from "../generate.ts";
import { hasPolicy } from "../policy/history.ts";
import { offenderHistory } from "../policy/offender-history.ts";
import { asTest, shrink } from "../shrink.ts";
import { simulate } from "../simulate.ts";
import { add, type Job, noTotals } from "./totals.ts";

const { first, count, until, stopsAtFailure, offenders, taken } = workerData as Job;
const totals = noTotals();

while (Date.now() < until) {
  const index = Atomics.add(taken, 0, 1);
  if (index >= count) break;
  const seed = first + index;
  const history = offenders ? offenderHistory(seed, offenders) : generate(seed);
  const { violation, ...outcome } = simulate(history);
  add(totals, { ...outcome, histories: 1, ofPolicies: Number(hasPolicy(history)), failures: {} });
  if (!violation) continue;
  if (stopsAtFailure) Atomics.store(taken, 0, count);
  (totals.failures[violation.rule] ??= { seed, count: 0, test: stopsAtFailure ? "" : asTest(seed, shrink(history)) })
    .count++;
}
parentPort!.postMessage(totals);
