import {
  describeExpiry,
  describeStop,
  placeControl,
  resumeRepairs,
  stopRepairs,
} from "../../shared/operations/on-call/controls.ts";
import { whoAsks } from "../../shared/operations/on-call/identity.ts";
import { UsageError } from "../../shared/operations/usage-error.ts";
import { type Control, describeScope, type Scope } from "../../shared/snapshot/controls.ts";
import { plain } from "../../shared/values/text.ts";
import { timestamp } from "../../shared/values/time.ts";
import { lengthOf } from "../flags.ts";
import type { StackFlags } from "../options.ts";
import { complain, EXIT, printResult } from "../terminal.ts";

interface ControlFlags extends StackFlags, Omit<Scope, "cluster"> {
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

async function controlOf(
  action: Control["action"],
  cluster: string | undefined,
  flags: ControlFlags,
): Promise<Control> {
  const [scope, at] = [scopeOf(cluster, flags), Date.now()];
  const until = flags.for === undefined ? undefined : at + lengthOf("--for", flags.for);
  return { action, scope, reason: flags.reason ?? "", at, until, by: await whoAsks(flags, complain) };
}

export const outlineControl = ({ at, until, ...rest }: Control): object => ({
  ...rest,
  at: timestamp(at),
  until: until && timestamp(until),
});

export async function stopCommand(cluster: string | undefined, flags: ControlFlags): Promise<number> {
  const control = await controlOf("stop", cluster, flags);
  const running = await stopRepairs(control, flags, complain);

  printResult(flags, { stop: outlineControl(control), running }, [
    plain(`Stopped ${describeScope(control.scope)} ${describeExpiry(control)}. No repair or next step starts.`),
    running.length > 0
      ? "Already handed to a remediator as of the last pass, and not withdrawn:"
      : "As of the last pass, nothing is with a remediator.",
    ...running.map((fault) => plain(`  ${fault.cluster}: ${fault.kind} ${fault.name}: ${fault.detail}`)),
  ]);
  return EXIT.ok;
}

export async function resumeCommand(cluster: string | undefined, flags: ControlFlags): Promise<number> {
  const scope = scopeOf(cluster, flags);
  const { own, others } = await resumeRepairs(scope, flags.reason, flags);

  printResult(flags, { resumed: own && outlineControl(own), stops: others.map(outlineControl) }, [
    plain(
      own
        ? `Resumed ${describeScope(scope)}. Held repairs start at the next sweep.`
        : `There is no stop on ${describeScope(scope)} itself.`,
    ),
    ...others.map((stop) => `Still, ${describeStop(stop)}`),
  ]);
  return own ? EXIT.ok : EXIT.failed;
}

export async function releaseHoldCommand(cluster: string, flags: ControlFlags): Promise<number> {
  if ((flags.node ?? flags.zone ?? flags.pool) === undefined) throw new UsageError("name a --node, --zone or --pool");
  const control = await controlOf("release", cluster, flags);
  await placeControl(control, flags, complain);
  const brakes =
    flags.node === undefined
      ? "every brake but Stopped, ClockSkew, NodeLeaving, TooManyInFlight and HourlyBudget"
      : "every brake but Stopped and ClockSkew";
  printResult(flags, { release: outlineControl(control) }, [
    plain(
      `Released ${describeScope(control.scope)} ${describeExpiry(control)}. From the next sweep it passes ${brakes}.`,
    ),
  ]);
  return EXIT.ok;
}
