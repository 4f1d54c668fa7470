// The fields of a cluster's entry that say how it is reached.
import * as z from "zod";

export const secretIdSchema = z
  .string()
  .regex(/^[\w/+=.@:-]+$/, "must be the name or ARN of a secret in Secrets Manager");

const regionSchema = z
  .string()
  .regex(/^[a-z]{2,4}(-[a-z]+)+-\d$/, "must be a region like eu-west-1")
  .optional();
const roleShape = {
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
};
const hasRoleForId = ({ roleArn, externalId }: { roleArn?: string; externalId?: string }): unknown =>
  roleArn ?? !externalId;

const eksSchema = z
  .strictObject({
    name: z.string().regex(/^[A-Za-z0-9][\w-]{0,99}$/, "must be the name of an EKS cluster, not its ARN"),
    region: regionSchema.describe("The stack's own region if left out."),
    ...roleShape,
  })
  .refine(hasRoleForId, { path: ["externalId"], error: "needs a roleArn" });
export type Eks = z.infer<typeof eksSchema>;

export const TAG_NAME = /^[A-Za-z0-9][\w.-]{0,105}$/;

export const ec2Schema = z
  .strictObject({
    cluster: z
      .string()
      .regex(TAG_NAME, "must be letters, digits and _ . - only")
      .optional()
      .describe("The name in the instances' cluster tag. That of eks if left out, or else the entry's."),
    region: regionSchema.describe("That of eks if left out, or else the stack's own."),
    ...roleShape,
  })
  .refine(hasRoleForId, { path: ["externalId"], error: "needs a roleArn" })
  .describe("Where the instances are that the cluster's policies repair.");
export type Ec2 = z.infer<typeof ec2Schema> & { cluster: string };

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
