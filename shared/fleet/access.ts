// The fields of a cluster's entry that say how it is reached.
import * as z from "zod";

export const secretIdSchema = z
  .string()
  .regex(/^[\w/+=.@:-]+$/, "must be the name or ARN of a secret in Secrets Manager");

const eksSchema = z
  .strictObject({
    name: z.string().regex(/^[A-Za-z0-9][\w-]{0,99}$/, "must be the name of an EKS cluster, not its ARN"),
    region: z
      .string()
      .regex(/^[a-z]{2,4}(-[a-z]+)+-\d$/, "must be a region like eu-west-1")
      .optional()
      .describe("The stack's own region if left out."),
    roleArn: z
      .string()
      .regex(/^arn:aws[a-z-]*:iam::\d{12}:role\/[\w+=,.@/-]+$/, "must be the ARN of an IAM role")
      .optional()
      .describe("A role to assume first, as in another account."),
    externalId: z
      .string()
      .regex(/^[\w+=,.@:/-]{2,1224}$/, "must be 2 to 1224 letters, digits and + = , . @ : / _ -")
      .optional()
      .describe("The external ID that the role asks for."),
  })
  .refine(({ roleArn, externalId }) => roleArn ?? !externalId, { path: ["externalId"], error: "needs a roleArn" });
export type Eks = z.infer<typeof eksSchema>;

export const wayInShape = {
  kubeconfigSecret: secretIdSchema
    .optional()
    .describe("The name or ARN of the Secrets Manager secret that holds the cluster's kubeconfig."),
  eks: eksSchema.optional().describe("An EKS cluster, reached by IAM in place of a kubeconfig."),
  server: z
    .string()
    .regex(/^https:\/\/[^\s?#@]+$/, "must be an https URL with no query or password")
    .refine((text) => URL.canParse(text), "is not a valid URL")
    .optional()
    .describe("Replaces the API server's address, as for a private endpoint."),
  certificateAuthority: z
    .string()
    .regex(/^\s*(-----BEGIN CERTIFICATE-----|LS0tLS1CRUdJTi)/, "must be a PEM certificate, or that in base64")
    .optional()
    .describe("Replaces the CA: PEM, or PEM in base64."),
  tlsServerName: z.string().min(1).optional().describe("The name to expect in the server's certificate."),
};

export const vpcSchema = z
  .strictObject({
    subnetIds: z
      .array(z.string().regex(/^subnet-[0-9a-f]+$/, "must be an ID like subnet-0abc1234"))
      .min(1)
      .max(16),
    securityGroupIds: z
      .array(z.string().regex(/^sg-[0-9a-f]+$/, "must be an ID like sg-0abc1234"))
      .min(1)
      .max(5),
  })
  .describe("Puts the functions that reach clusters in a VPC.");
