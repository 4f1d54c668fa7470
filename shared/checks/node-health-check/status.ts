import { isDeepStrictEqual } from "node:util";
import { findCondition, setCondition } from "../../objects/conditions.ts";
import { inByteOrder } from "../../objects/metadata.ts";
import type { StatusEntry } from "../../objects/node-health-check.ts";
import { patchStatus, type SafeWrite, startsNoRepair } from "../../snapshot/writes.ts";
import { timestamp } from "../../values/time.ts";
import { CONFLICT } from "./disabled.ts";
import { eventOn, normal, type EventText, warning } from "./events.ts";
import type { NodeCheck } from "./judge.ts";
import type { NodeProposal, ProposedNodeCheck } from "./propose.ts";

const ENABLED = { reason: "NodeHealthCheckEnabled", message: "No issues found, NodeHealthCheck is enabled." };

function phaseOf({ disabled, settings }: NodeCheck, entries: StatusEntry[]): { phase: string; reason: string } {
  if (disabled) return { phase: "Disabled", reason: `NHC is disabled: ${disabled.reason}: ${disabled.message}` };
  if (settings.pauseRequests.length > 0)
    return { phase: "Paused", reason: `NHC is paused: ${settings.pauseRequests.join(",")}` };
  if (entries.some(({ remediations }) => remediations?.length))
    return { phase: "Remediating", reason: `NHC is remediating ${entries.length} nodes` };
  return { phase: "Enabled", reason: "NHC is enabled, no ongoing remediation" };
}

function standingRemark({ object: check, disabled }: NodeCheck): EventText | undefined {
  const { reason, message } = disabled ?? ENABLED;
  if (findCondition(check.status?.conditions, "Disabled")?.message === message) return undefined;
  if (!disabled) return normal("Enabled", message);
  return warning("Disabled", reason === CONFLICT ? message : `Disabling NHC. Reason: ${reason}, Message: ${message}`);
}

function detections(nodes: NodeProposal[], listed: Set<string>): EventText[] {
  return nodes.flatMap(
    ({
      target: {
        node: { metadata },
      },
      verdict,
      entry,
    }) => {
      if (entry || verdict.state !== "unhealthy" || !listed.has(metadata.name)) return [];
      const { type = "", status = "" } = verdict.symptoms[0].condition ?? {};
      return normal(
        "DetectedUnhealthy",
        `Node matches unhealthy condition. Node "${metadata.name}", condition type "${type}", condition status "${status}"`,
      );
    },
  );
}

/** As the server would store it: without the keys that hold nothing. */
const onTheWire = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
const inOrder = (entries: StatusEntry[] | null | undefined): StatusEntry[] | null =>
  entries?.length ? entries.toSorted((a, b) => inByteOrder(a.name, b.name)) : null;

export function statusWrite(proposed: ProposedNodeCheck, entries: StatusEntry[], now: number): SafeWrite | undefined {
  const [{ healthy, nodes, storm }, { object: check, disabled }] = [proposed, proposed.check];
  const wanted = {
    ...phaseOf(proposed.check, entries),
    observedNodes: nodes.length,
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
  const targetWarnings = [
    standingRemark(proposed.check),
    storm.remark,
    ...detections(nodes, new Set(entries.map(({ name }) => name))),
  ];
  return {
    ...startsNoRepair(patchStatus("workload", check, status, `${wanted.phase}, ${healthy} of ${nodes.length} healthy`)),
    events: targetWarnings.flatMap((remark) => (remark ? eventOn(check, remark, check.metadata.resourceVersion) : [])),
  };
}
