import { reconcile, type ReconcileRequest } from "../../shared/operations/checking/reconcile.ts";
import type { PassResult } from "../../shared/pass/pass.ts";
import { outlinePlan, outlineWrite } from "../../shared/reports/outline.ts";
import { timestamp } from "../../shared/values/time.ts";
import type { OutputFlag } from "../options.ts";
import { complain, count, EXIT, print, printJson } from "../terminal.ts";
import { renderCluster, renderWrites } from "./render.ts";

type ReconcileFlags = ReconcileRequest & OutputFlag;

function show(result: PassResult, flags: ReconcileFlags, reports: object[]): void {
  const { cluster, now, failure, plan, written, problems, wakeUp } = result;
  const outline = { name: cluster, checks: [], ...(plan && outlinePlan(plan, new Map(), wakeUp)), problems, failure };
  const writes = written.map(outlineWrite);
  if (failure !== undefined) complain(`${cluster}: ${failure}`);
  if (flags.output === "json") {
    const report = { ...outline, now: timestamp(now), mode: flags.enforce ? "enforce" : "observe", written: writes };
    return flags.watch ? printJson({ version: 1, ...report }, 0) : void reports.push(report);
  }
  if (!plan) return;
  const outcome = flags.enforce ? `Made ${count(writes.length, "write")}.` : "Only observing; --enforce would write.";
  const closing = plan.checks.length > 0 ? [`  ${outcome}`, ...renderWrites(writes).map((line) => `    ${line}`)] : [];
  print([
    ...(flags.watch ? [timestamp(now)] : []),
    ...renderCluster({ ...outline, failure: undefined }, now).slice(0, -1),
    ...closing,
    "",
  ]);
}

export async function reconcileCommand(flags: ReconcileFlags): Promise<number> {
  const reports: object[] = [];
  const failures = await reconcile(flags, (result) => show(result, flags, reports), complain);
  if (flags.output === "json") printJson({ version: 1, clusters: reports });
  return failures > 0 ? EXIT.failed : EXIT.ok;
}
