import { isDeepStrictEqual } from "node:util";
import { findCondition, setCondition } from "../../objects/conditions.ts";
import { inByteOrder } from "../../objects/metadata.ts";
import type { StatusEntry } from "../../objects/node-health-check.ts";
import { timestamp } from "../../values/time.ts";
import { patchStatus, type Write } from "../../snapshot/writes.ts";
import type { NodeAssessment } from "./assess.ts";
import { CONFLICT } from "./disabled.ts";
import { eventOn, normal, type Remark, warning } from "./events.ts";
import type { Storm } from "./storm.ts";

const ENABLED = { reason: "NodeHealthCheckEnabled", message: "No issues found, NodeHealthCheck is enabled." };

function phaseOf({ disabled, settings }: NodeAssessment, entries: StatusEntry[]): { phase: string; reason: string } {
  if (disabled) return { phase: "Disabled", reason: `NHC is disabled: ${disabled.reason}: ${disabled.message}` };
  if (settings.pauseRequests.length > 0)
    return { phase: "Paused", reason: `NHC is paused: ${settings.pauseRequests.join(",")}` };
  if (entries.some(({ remediations }) => remediations?.length))
    return { phase: "Remediating", reason: `NHC is remediating ${entries.length} nodes` };
  return { phase: "Enabled", reason: "NHC is enabled, no ongoing remediation" };
}

function standingRemark({ check, disabled }: NodeAssessment): Remark | undefined {
  const { reason, message } = disabled ?? ENABLED;
  if (findCondition(check.status?.conditions, "Disabled")?.message === message) return undefined;
  if (!disabled) return normal("Enabled", message);
  return warning("Disabled", reason === CONFLICT ? message : `Disabling NHC. Reason: ${reason}, Message: ${message}`);
}

function detections({ targets = [] }: NodeAssessment, listed: Set<string>): Remark[] {
  return targets.flatMap(({ node: { metadata }, verdict, entry }) => {
    if (entry || verdict.state !== "unhealthy" || !listed.has(metadata.name)) return [];
    const { type = "", status = "" } = verdict.symptoms[0].condition ?? {};
    return normal(
      "DetectedUnhealthy",
      `Node matches unhealthy condition. Node "${metadata.name}", condition type "${type}", condition status "${status}"`,
    );
  });
}

/** As the server would store it: without the keys that hold nothing. */
const onTheWire = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
const inOrder = (entries: StatusEntry[] | null | undefined): StatusEntry[] | null =>
  entries?.length ? entries.toSorted((a, b) => inByteOrder(a.name, b.name)) : null;

export function statusWrite(
  assessment: NodeAssessment,
  entries: StatusEntry[],
  storm: Storm,
  now: number,
): Write | undefined {
  const { check, disabled, healthy, targets = [] } = assessment;
  const wanted = {
    ...phaseOf(assessment, entries),
    observedNodes: targets.length,
    healthyNodes: healthy,
    unhealthyNodes: inOrder(entries),
    conditions: setCondition(
      storm.conditions,
      { type: "Disabled", status: disabled ? "True" : "False", ...(disabled ?? ENABLED) },
      now,
    ),
    inFlightRemediations: null,
  };
  const stored: Record<string, unknown> = { ...check.status, unhealthyNodes: inOrder(check.status?.unhealthyNodes) };
  const differing = Object.entries(wanted).filter(
    ([key, value]) => !isDeepStrictEqual(onTheWire(stored[key]), onTheWire(value)),
  );
  if (differing.length === 0) return undefined;

  const status = { ...Object.fromEntries(differing), lastUpdateTime: timestamp(now) };
  const remarks = [
    standingRemark(assessment),
    storm.remark,
    ...detections(assessment, new Set(entries.map(({ name }) => name))),
  ];
  return {
    ...patchStatus("workload", check, status, `${wanted.phase}, ${healthy} of ${targets.length} healthy`),
    events: remarks.flatMap((remark) => (remark ? eventOn(check, remark, check.metadata.resourceVersion) : [])),
  };
}
