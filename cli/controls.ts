// `stop`, `resume` and `release-hold`. They write to the table alone, so they work while a cluster is unreachable.
import {
  type Control,
  controlKey,
  coversCluster,
  describeScope,
  isInForce,
  type Scope,
} from "../shared/snapshot/controls.ts";
import { timestamp } from "../shared/values/time.ts";
import { WHOLE_FLEET } from "../shared/operations/history.ts";
import type { ClusterRecord } from "../shared/store/store.ts";
import { type Fault, isHandedOn } from "../shared/reports/summary.ts";
import { lengthOf } from "./flags.ts";
import { openStore, recordOf, type StackFlags, unknown } from "./stack.ts";
import { complain, EXIT, plain, print, printJson, UsageError } from "./terminal.ts";

export interface ControlFlags extends StackFlags, Omit<Scope, "cluster"> {
  reason?: string;
  for?: string;
}

function scopeOf(cluster: string | undefined, { check, node, zone, pool }: ControlFlags): Scope {
  const parts = [check, node, zone, pool].filter((part) => part !== undefined);
  if (parts.length > 1) throw new UsageError("name one check, node, zone or pool at a time");
  if (parts.includes("") || cluster === "") throw new UsageError("a name is empty");
  if (parts.length > 0 && cluster === undefined) throw new UsageError("name the cluster too");
  return { cluster, check, node, zone, pool };
}

/** A slip in a name would leave a person believing that repairs have stopped. */
function checkNames({ cluster, check, node, zone }: Scope, records: ClusterRecord[]): void {
  const summary = cluster === undefined ? undefined : recordOf(cluster, records).state.summary;
  if (!summary) return;
  const [checks, zones] = [summary.checks.map(({ name }) => name), summary.zones.map(({ name }) => name)];
  if (check !== undefined && !checks.includes(check)) throw unknown("check", check, checks);
  if (zone !== undefined && !zones.includes(zone)) throw unknown("zone", zone, zones);
  if (node !== undefined && !summary.faults.some((fault) => fault.name === node || fault.node === node))
    complain(`note: the last pass saw no fault on ${node}; check the name`);
}

async function place(action: Control["action"], scope: Scope, flags: ControlFlags) {
  const at = Date.now();
  const control = {
    action,
    scope,
    reason: flags.reason ?? "",
    at,
    until: flags.for === undefined ? undefined : at + lengthOf("--for", flags.for),
  };
  const store = await openStore(flags);
  // A stop of the fleet has no name to check, so a cluster's unreadable record must not stand in its way.
  if (scope.cluster !== undefined) checkNames(scope, await store.clusters());
  await store.putControl(control);
  return { control, store };
}

export const outlineControl = ({ at, until, ...rest }: Control): object => ({
  ...rest,
  at: timestamp(at),
  until: until && timestamp(until),
});

const expiry = ({ until }: Control): string => `until ${until === undefined ? "resumed" : timestamp(until)}`;
export const renderStop = (stop: Control): string =>
  plain(`${describeScope(stop.scope)} is stopped ${expiry(stop)}: ${stop.reason}`);

export async function stopCommand(cluster: string | undefined, flags: ControlFlags): Promise<number> {
  const scope = scopeOf(cluster, flags);
  const { control, store } = await place("stop", scope, flags);
  const records = await store.clustersOrThrow().catch((cause: unknown) => {
    throw new Error(`${renderStop(control)}; but the running repairs cannot be listed`, { cause });
  });
  const isCovered = ({ check, name, node }: Fault): boolean =>
    (scope.check === undefined || check.split(/[ /]/).at(-1) === scope.check) &&
    (scope.node === undefined || [name, node].includes(scope.node));
  const running = records
    .filter((record) => coversCluster(scope, record.cluster))
    .flatMap(({ cluster: name, state }) =>
      (state.summary?.faults ?? [])
        .filter((fault) => isHandedOn(fault) && isCovered(fault))
        .map((fault) => ({ cluster: name, ...fault })),
    );

  if (flags.output === "json") printJson({ version: 1, stop: outlineControl(control), running });
  else
    print([
      plain(`Stopped ${describeScope(scope)} ${expiry(control)}. No repair or next step starts.`),
      running.length > 0
        ? "Already handed to a remediator as of the last pass, and not withdrawn:"
        : "As of the last pass, nothing is with a remediator.",
      ...running.map((fault) => plain(`  ${fault.cluster}: ${fault.kind} ${fault.name}: ${fault.detail}`)),
    ]);
  return EXIT.ok;
}

export async function resumeCommand(cluster: string | undefined, flags: ControlFlags): Promise<number> {
  const scope = scopeOf(cluster, flags);
  const store = await openStore(flags);
  const stops = (await store.controls()).filter(
    (control) => control.action === "stop" && isInForce(control, Date.now()),
  );
  const own = stops.find((stop) => controlKey(stop) === controlKey({ action: "stop", scope }));
  if (own) {
    await store.removeControl(own);
    const [until, result] = [Date.now(), `resumed${flags.reason ? `: ${flags.reason}` : ""}`];
    const about = { target: describeScope(scope), node: scope.node, would: false, needsPerson: false };
    await store.record(
      cluster ?? WHOLE_FLEET,
      [{ type: "stop", ...about, reason: own.reason, since: own.at, until, result }],
      until,
    );
  }
  const others = stops.filter((stop) => stop !== own);

  if (flags.output === "json")
    printJson({ version: 1, resumed: own && outlineControl(own), stops: others.map(outlineControl) });
  else
    print([
      plain(
        own
          ? `Resumed ${describeScope(scope)}. Held repairs start at the next sweep.`
          : `There is no stop on ${describeScope(scope)} itself.`,
      ),
      ...others.map((stop) => `Still, ${renderStop(stop)}`),
    ]);
  return own ? EXIT.ok : EXIT.failed;
}

export async function releaseHoldCommand(cluster: string, flags: ControlFlags): Promise<number> {
  if ((flags.node ?? flags.zone ?? flags.pool) === undefined) throw new UsageError("name a --node, --zone or --pool");
  const { control } = await place("release", scopeOf(cluster, flags), flags);
  const brakes =
    flags.node === undefined ? "every brake but Stopped, TooManyInFlight and HourlyBudget" : "every brake but Stopped";
  if (flags.output === "json") printJson({ version: 1, release: outlineControl(control) });
  else
    print([
      plain(`Released ${describeScope(control.scope)} ${expiry(control)}. From the next sweep it passes ${brakes}.`),
    ]);
  return EXIT.ok;
}
