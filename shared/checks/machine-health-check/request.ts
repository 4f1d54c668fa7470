import * as z from "zod";
import { CLUSTER_API, CLUSTER_NAME, type Machine } from "../../objects/cluster-api.ts";
import { describeRef, groupOf, type KubeObject, ownerOf, stringMapSchema } from "../../objects/metadata.ts";
import {
  findTemplate,
  listingOf,
  type Listings,
  type RemediationObject,
  requestTypeOf,
  type TemplateRef,
} from "../../objects/remediation.ts";
import { describeFaults, parseObject } from "../../parsing/parse.ts";
import { indexBy } from "../../values/collections.ts";

const blueprintSchema = z.looseObject({
  metadata: z.object({ labels: stringMapSchema.nullish(), annotations: stringMapSchema.nullish() }).nullish(),
});
const templateSchema = z.object({ spec: z.object({ template: blueprintSchema.nullish() }).nullish() });

/** A check's template, and the requests that stem from it. */
export interface Remediator {
  ref: TemplateRef;
  blueprint?: z.infer<typeof blueprintSchema>;
  templateFailure?: string;
  /** By Machine name. Absent if they could not be listed. */
  requests?: ReadonlyMap<string, RemediationObject>;
  requestsFailure?: string;
}

function readBlueprint(listings: Listings, ref: TemplateRef): Pick<Remediator, "blueprint" | "templateFailure"> {
  const lookup = findTemplate(listings, ref);
  if (lookup.failure !== undefined) return { templateFailure: lookup.failure };
  const { object, faults } = parseObject(templateSchema, lookup.template);
  if (!object) return { templateFailure: `${describeRef(ref)} is malformed: ${describeFaults(faults)}` };
  return { blueprint: object.spec?.template ?? {} };
}

export function remediatorOf(listings: Listings, ref: TemplateRef): Remediator {
  const { items, failure } = listingOf(listings, requestTypeOf(ref));
  const here = items?.filter(({ metadata }) => metadata.namespace === ref.namespace);
  const requests = here ? { requests: indexBy(here, ({ metadata }) => metadata.name) } : { requestsFailure: failure };
  return { ref, ...readBlueprint(listings, ref), ...requests };
}

/** Always of the type that requests are looked up by, or it would be made again and never removed. */
export function requestFor(machine: Machine, clusterName: string, { ref, blueprint }: Remediator): KubeObject {
  return {
    ...blueprint,
    ...requestTypeOf(ref),
    metadata: {
      name: machine.metadata.name,
      namespace: machine.metadata.namespace,
      labels: { ...blueprint?.metadata?.labels, [CLUSTER_NAME]: machine.spec?.clusterName ?? clusterName },
      annotations: {
        ...blueprint?.metadata?.annotations,
        [`${CLUSTER_API}/cloned-from-name`]: ref.name,
        [`${CLUSTER_API}/cloned-from-groupkind`]: `${ref.kind}.${groupOf(ref.apiVersion)}`,
      },
      ownerReferences: [ownerOf(machine)],
    },
  };
}
