// Node leases keep us apart from medik8s' other operators, such as node maintenance.
import { expiryOf, LEASE, LEASE_NAMESPACE, type Lease } from "../../../model/objects/lease.ts";
import { ownerOf, type KubeObject } from "../../../model/objects/metadata.ts";
import type { Node } from "../../../model/objects/node.ts";
import { create, patch, remove, startsNoRepair, type SafeWrite, type Write } from "../../../model/snapshot/writes.ts";
import { perValue } from "../../../values/cached.ts";
import { MINUTE, SECOND } from "../../../values/time.ts";
import type { Step } from "../settings.ts";

const PLAIN_TERM = 10 * MINUTE;
const MARGIN = MINUTE;

export const leaseNameOf: (nodeName: string) => string = perValue((name: string) => `node-${name.toLowerCase()}`);
export const nodeNameOfLease = ({ metadata }: Lease): string => metadata.name.replace(/^node-/, "");
const holderFor = (check: KubeObject): string => `NodeHealthCheck-${check.metadata.name}`;
const microTime = (time: number): string => new Date(time).toISOString().replace("Z", "000Z");

export const termOf = ({ timeout }: Step): number => timeout?.ms ?? PLAIN_TERM;

export const isHeldBy = (lease: Lease, check: KubeObject): boolean => lease.spec?.holderIdentity === holderFor(check);

/** A renewal later than `now` counts too: the lease was read after the clock. */
export const isTaken = (lease: Lease, check: KubeObject, now: number): boolean =>
  Boolean(lease.spec?.holderIdentity) && !isHeldBy(lease, check) && now <= expiryOf(lease);

const termFrom = (step: Step, now: number) => ({
  renewTime: microTime(now),
  leaseDurationSeconds: Math.floor((termOf(step) + MARGIN) / SECOND),
});

/** Lengthens our own lease once less than the step's term is left of it. */
export function renewal(lease: Lease, step: Step, now: number): SafeWrite | undefined {
  return expiryOf(lease) - now < termOf(step)
    ? startsNoRepair(patch("workload", lease, { spec: termFrom(step, now) }, "renew"))
    : undefined;
}

export const renewalDue = (lease: Lease): number => expiryOf(lease) - MARGIN;

export function acquisition(
  lease: Lease | undefined,
  node: Node,
  check: KubeObject,
  step: Step,
  now: number,
): Write | undefined {
  if (lease && isHeldBy(lease, check)) return renewal(lease, step, now);
  const leaseTransitions = lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0;
  const spec = {
    holderIdentity: holderFor(check),
    acquireTime: microTime(now),
    ...termFrom(step, now),
    leaseTransitions,
  };
  if (lease) return { ...patch("workload", lease, { spec }, "take over the lapsed lease"), onlyPrepares: true };
  const metadata = {
    name: leaseNameOf(node.metadata.name),
    namespace: LEASE_NAMESPACE,
    ownerReferences: [ownerOf(node)],
  };
  return { ...create("workload", { ...LEASE, metadata, spec }, "reserve the Node"), onlyPrepares: true };
}

/** By version too, since another operator may have taken it over since the read. */
export function giveUpLease(lease: Lease): SafeWrite {
  return startsNoRepair({
    ...remove("workload", lease, "release the Node"),
    resourceVersion: lease.metadata.resourceVersion,
  });
}

export const leaseNamespace: Write = create(
  "workload",
  { apiVersion: "v1", kind: "Namespace", metadata: { name: LEASE_NAMESPACE } },
  "for node leases",
);
