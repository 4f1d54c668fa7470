import * as z from "zod";
import { metadataSchema } from "./metadata.ts";
import { timestampSchema } from "../values/time.ts";

export const NODE = { apiVersion: "v1", kind: "Node" };

const nodeConditionSchema = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string().optional(),
  lastTransitionTime: timestampSchema.nullish(),
});

/** The few hundred bytes of a Node's ten thousand that decide anything. Items of a list carry no type. */
export const nodeSchema = z.object({
  apiVersion: z.string().default(NODE.apiVersion),
  kind: z.string().default(NODE.kind),
  metadata: metadataSchema,
  status: z.object({ conditions: z.array(nodeConditionSchema).nullish() }).nullish(),
});
export type Node = z.infer<typeof nodeSchema> & { malformed?: string };
