// Where a node stands on its check's ladder. The status remembers it, and the requests fill in what a killed pass left out.
import type { StepReport } from "../../health/report.ts";
import { hasStatus } from "../../objects/conditions.ts";
import type { Lease } from "../../objects/lease.ts";
import { annotation, groupOf, isDeleting, refOf } from "../../objects/metadata.ts";
import type { StepRecord } from "../../objects/node-health-check.ts";
import { type RemediationObject, requestTypeOf } from "../../objects/remediation.ts";
import { timeOf, timestamp, timestampSchema } from "../../values/time.ts";
import { termOf } from "./lease.ts";
import type { Step } from "./settings.ts";
import { stemsFrom, TEMPLATE_NAME, TIMED_OUT } from "./request.ts";

export interface Rung {
  step: Step;
  request: RemediationObject | undefined;
  record: StepRecord | undefined;
}

export interface Ladder {
  rungs: Rung[];
  /** The rung to run or to start. Absent once every step has ended. */
  current: Rung | undefined;
}

const isRecordOf = (
  { resource, templateName }: StepRecord,
  type: { apiVersion: string; kind: string },
  template: string | undefined,
): boolean =>
  resource.kind === type.kind &&
  groupOf(resource.apiVersion ?? "") === groupOf(type.apiVersion) &&
  (!templateName || !template || templateName === template);

/** Leaves out the records of an earlier fault, which would make the one that began at `onset` skip a step. */
export function recordsInForce(
  steps: Step[],
  records: StepRecord[],
  requests: RemediationObject[],
  onset: number | undefined,
): StepRecord[] {
  const open = requests.filter((request) => !isDeleting(request));
  if (open.length === 0)
    return onset !== undefined && records.every(({ started }) => timeOf(started) < onset) ? [] : records;
  // A ladder only climbs, so a younger request for the same or an earlier step shows that it was begun again.
  const isSuperseded = (record: StepRecord): boolean => {
    if (requests.some(({ metadata }) => metadata.uid === record.resource.uid)) return false;
    const at = steps.findIndex(({ template }) => isRecordOf(record, requestTypeOf(template), template.name));
    const younger = open.filter(({ metadata }) => timeOf(metadata.creationTimestamp) > timeOf(record.started));
    return steps.slice(0, at + 1).some((step) => younger.some((request) => stemsFrom(request, step)));
  };
  return records.filter((record) => !isSuperseded(record));
}

export function ladderOf(steps: Step[], records: StepRecord[], requests: RemediationObject[]): Ladder {
  const rungs = steps.map((step) => ({
    step,
    request: requests.find((request) => stemsFrom(request, step)),
    record: records.find((record) => isRecordOf(record, requestTypeOf(step.template), step.template.name)),
  }));
  // A plain template's request is made again if someone deletes it; a step that has ended is never repeated.
  const hasEnded = ({ step, request, record }: Rung): boolean =>
    record?.timedOut !== undefined &&
    (step.timeout !== undefined || (request !== undefined && request.metadata.uid === record.resource.uid));
  const reached = Math.max(
    0,
    rungs.findLastIndex(({ request, record }) => request ?? record),
  );
  return { rungs, current: rungs.slice(reached).find((rung) => !hasEnded(rung)) };
}

export const startOf = (request: RemediationObject, now: number): number =>
  timeOf(request.metadata.creationTimestamp ?? timestamp(now));

/**
 * The last moment of a running step. A plain template's is its lease's limit, three terms. That limit never cuts a
 * step short of its own timeout, which would bring on a harsher repair early.
 */
export function endOf(
  step: Step,
  request: RemediationObject,
  lease: Lease | undefined,
  now: number,
): number | undefined {
  const ownEnd = startOf(request, now) + termOf(step);
  if (step.timeout) return ownEnd;
  return lease && Math.max(ownEnd, timeOf(lease.spec?.acquireTime) + 3 * termOf(step));
}

export const reports = (request: RemediationObject, type: string, status: string): boolean =>
  hasStatus(request.status?.conditions, type, status);

/** The records brought up to date with the requests. `ended` is a request whose step ends without the annotation. */
export function recordsOf(
  records: StepRecord[],
  requests: RemediationObject[],
  ended: RemediationObject | undefined,
  now: number,
): StepRecord[] {
  const updated = [...records];
  for (const request of requests) {
    const templateName = annotation(request, TEMPLATE_NAME);
    const at = updated.findIndex((record) => isRecordOf(record, request, templateName));
    const known = updated[at]?.resource.uid === request.metadata.uid ? updated[at] : undefined;
    const stamp = annotation(request, TIMED_OUT);
    const endedAt =
      stamp === undefined && request !== ended
        ? undefined
        : timestamp(Date.parse(timestampSchema.safeParse(stamp).data ?? timestamp(now)));
    const record = known ?? { resource: refOf(request), started: timestamp(startOf(request, now)), templateName };
    updated[at < 0 ? updated.length : at] = { ...record, timedOut: known?.timedOut ?? endedAt };
  }
  return updated;
}

export function reportLadder({ rungs, current }: Ladder, lease: Lease | undefined, now: number): StepReport[] {
  const at = current ? rungs.indexOf(current) : rungs.length;
  return rungs.map(({ step, request, record }, index) => {
    const isRunning = index === at && request !== undefined && !isDeleting(request);
    const end = isRunning ? endOf(step, request, lease, now) : undefined;
    return {
      kind: requestTypeOf(step.template).kind,
      template: step.template.name,
      timeout: step.timeout?.text,
      state: index < at ? "ended" : isRunning ? "running" : "waiting",
      ends: index < at ? record?.timedOut : end === undefined ? undefined : timestamp(end),
    };
  });
}
