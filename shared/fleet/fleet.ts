import * as z from "zod";
import { brakesSchema, fleetBudgetSchema } from "../arbiter/brakes/list.ts";
import { isRecord } from "../parsing/parse.ts";
import { secretIdSchema, vpcSchema, wayInShape } from "./access.ts";

const mode = z.enum(["observe", "enforce"]);
export type Mode = z.infer<typeof mode>;

const workloadName = z
  .string()
  .regex(/^[a-z0-9-]+\/[a-z0-9.-]+$/, 'must be the "namespace/name" of a Cluster object, in lower case');

const workloadCluster = z.strictObject({
  mode: mode.optional().describe("Replaces the management cluster's mode for this workload cluster."),
  webhookSecret: secretIdSchema
    .optional()
    .describe("The secret with its own webhook token, in place of a derived one."),
  brakes: brakesSchema.optional().describe("Overrides the management cluster's brakes, field by field."),
});

const cluster = z
  .strictObject({
    name: z
      .string()
      .regex(/^[\p{L}\p{N}_.:@-]+$/u, 'must be letters, digits and _ . : @ - only, with no "/" or space')
      .describe("What logs, events and commands call the cluster. Unique in the fleet."),
    ...wayInShape,
    webhookSecret: secretIdSchema
      .optional()
      .describe("The secret that holds the cluster's webhook token. Without it, its routes are shut."),
    mode: mode.default("observe").describe("observe only reads and reports; enforce also asks for repairs."),
    brakes: brakesSchema.optional().describe("Overrides the fleet's brakes, field by field."),
    namespaces: z
      .array(z.string().regex(/^[a-z0-9-]{1,63}$/, "must be the name of a namespace"))
      .optional()
      .describe("Of a management cluster: the only namespaces whose Clusters are watched. All, if left out."),
    remediators: z
      .array(
        z
          .string()
          .regex(
            /^[a-z0-9-]+s(\.[a-z0-9-]+){2,}$/,
            "must be a request's resource, like metal3remediations.infrastructure.cluster.x-k8s.io",
          ),
      )
      .optional()
      .describe("The requests that connect grants by name, for remediators without the aggregation label."),
    workloadClusters: z
      .record(workloadName, workloadCluster)
      .optional()
      .describe('Overrides by "namespace/name". Workload clusters are discovered whether or not they are listed.'),
  })
  .superRefine(
    ({ kubeconfigSecret, eks }, context) => {
      if (kubeconfigSecret !== undefined && eks)
        context.addIssue({ code: "custom", path: ["eks"], message: "cannot stand beside kubeconfigSecret" });
      if (kubeconfigSecret === undefined && !eks)
        context.addIssue({ code: "custom", path: ["kubeconfigSecret"], message: "is required, or else eks" });
    },
    { when: ({ value }) => isRecord(value) },
  );
export type FleetCluster = z.infer<typeof cluster>;

const named = z.array(z.object({ name: z.string() }));
const clusters = z.array(cluster).superRefine(
  (entries, context) => {
    const first = new Map<string, number>();
    entries.forEach(({ name }, index) => {
      if (!first.has(name)) first.set(name, index);
      else
        context.addIssue({
          code: "custom",
          path: [index, "name"],
          message: `"${name}" is already the name of clusters[${first.get(name)}]`,
        });
    });
  },
  // Also when an entry has other faults, so that one run reports them all.
  { when: ({ value }) => named.safeParse(value).success },
);

const WHOLE_MINUTES = 'must be whole minutes from "1m" to "60m"';

export const webhookSecretsOf = ({ webhookSecret, workloadClusters = {} }: FleetCluster): string[] =>
  [webhookSecret, ...Object.values(workloadClusters).map((each) => each.webhookSecret)].filter(
    (id) => id !== undefined,
  );

const clustersWithOwnTokens = clusters.superRefine((entries, context) => {
  const used = new Set<string>();
  for (const [index, entry] of entries.entries())
    for (const id of webhookSecretsOf(entry)) {
      const message = `"${id}" is another cluster's too, but a token may open only one`;
      if (used.has(id)) context.addIssue({ code: "custom", path: [index, "webhookSecret"], message });
      used.add(id);
    }
});

export const fleetSchema = z.strictObject({
  sweep: z
    .string(WHOLE_MINUTES)
    .regex(/^([1-9]|[1-5]\d|60)m$/, WHOLE_MINUTES)
    .default("1m")
    .describe("How often every cluster is looked at."),
  brakes: brakesSchema.optional().describe("The brakes of every cluster."),
  fleetBudget: fleetBudgetSchema,
  notifyRepairs: z
    .boolean()
    .default(true)
    .describe("Whether the topic also hears of each repair that starts or escalates."),
  vpc: vpcSchema.optional(),
  clusters: clustersWithOwnTokens.describe("The clusters to watch."),
});
export type Fleet = z.infer<typeof fleetSchema>;

export const sweepMinutes = (fleet: Fleet): number => Number.parseInt(fleet.sweep, 10);
