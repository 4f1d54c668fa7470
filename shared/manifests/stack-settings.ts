import { type Fleet, sweepMinutes, webhookSecretsOf } from "../fleet/fleet.ts";
import type { Eks } from "../fleet/access.ts";
import { dashboardBody } from "./dashboard.ts";

/** What `serverless.yml` reads as `custom.fleet`. */
export interface StackSettings {
  sweepRate: string;
  /** In seconds: long enough to hold a sweep. */
  alarmPeriod: number;
  dashboard: string;
  vpc: Fleet["vpc"];
  /** IAM policies: for the ways into the clusters, and for their webhook tokens. */
  clusterAccess: object;
  tokenAccess: object;
}

/** IAM allows a role 10,240 characters of inline policy; reconcile's other statements take up to 2,000. */
const MOST_BYTES = 8000;
const OWN_SECRETS = "arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:";
const NOTHING = { Ref: "AWS::NoValue" };

/** Secrets Manager ends each ARN with six random characters, which a name does not tell. */
function secretArn(secret: string, prefix: string | undefined): string {
  if (secret.startsWith("arn:")) return secret;
  return OWN_SECRETS + (prefix && secret.startsWith(prefix) ? `${prefix}*` : `${secret}-??????`);
}

/** What Lambda needs to join a VPC. EC2 cannot narrow these to interfaces that do not exist yet. */
const VPC_STATEMENT = {
  Effect: "Allow",
  Action: [
    "CreateNetworkInterface",
    "DescribeNetworkInterfaces",
    "DescribeSubnets",
    "DeleteNetworkInterface",
    "AssignPrivateIpAddresses",
    "UnassignPrivateIpAddresses",
  ].map((action) => `ec2:${action}`),
  Resource: "*",
};

const eksArn = ({ name, region = "${AWS::Region}" }: Eks): string =>
  `arn:\${AWS::Partition}:eks:${region}:\${AWS::AccountId}:cluster/${name}`;

/** `grants` has the resources of each action. IAM refuses a policy that grants nothing. */
function policy(PolicyName: string, grants: Record<string, string[]>, more: object[] = []): object {
  const named = Object.entries(grants)
    .filter(([, arns]) => arns.length > 0)
    .map(([Action, arns]) => ({
      Effect: "Allow",
      Action,
      Resource: [...new Set(arns)].map((arn) => (arn.includes("${") ? { "Fn::Sub": arn } : arn)),
    }));
  const Statement = [...named, ...more];
  return Statement.length > 0 ? { PolicyName, PolicyDocument: { Version: "2012-10-17", Statement } } : NOTHING;
}

/** Secrets whose names start with `secretPrefix` are granted by one wildcard, which is how a large fleet fits. */
export function stackSettings(fleet: Fleet, secretPrefix?: string): StackSettings {
  if (fleet.clusters.length === 0) throw new Error("The fleet file lists no clusters, so there is nothing to deploy.");
  const arnsOf = (secrets: string[]): string[] => secrets.map((secret) => secretArn(secret, secretPrefix));
  const kubeconfigs = arnsOf(fleet.clusters.flatMap(({ kubeconfigSecret }) => kubeconfigSecret ?? []));
  const eks = fleet.clusters.flatMap((cluster) => cluster.eks ?? []);
  const roles = eks.flatMap(({ roleArn }) => roleArn ?? []);
  const clusters = eks.filter(({ roleArn }) => !roleArn).map(eksArn);
  const fits = (arns: string[]): boolean => JSON.stringify([...new Set(arns)]).length <= MOST_BYTES;
  // The webhook faces the internet, and the prefix would open the kubeconfigs to it: its tokens are named while they fit.
  const tokenIds = fleet.clusters.flatMap(webhookSecretsOf);
  const exact = tokenIds.map((secret) => secretArn(secret, undefined));
  const tokens = fits([...kubeconfigs, ...exact, ...roles, ...clusters]) ? exact : arnsOf(tokenIds);
  const named = new Set([...kubeconfigs, ...tokens]);
  if (!fits([...named])) {
    throw new Error(
      `The fleet's ${named.size} secrets are too many to name in one IAM role. Start their names alike, ` +
        `refer to them by name, and grant them together: SECRET_PREFIX=fleet-medic/ npm run deploy`,
    );
  }
  if (!fits([...named, ...roles, ...clusters]))
    throw new Error(
      "The fleet's EKS clusters and roles are too many to name in one IAM role. FleetAccess several clusters through one roleArn, or deploy a second stage.",
    );
  const minutes = sweepMinutes(fleet);
  const alarmPeriod = 60 * Math.max(5, minutes);
  return {
    sweepRate: `rate(${minutes} ${minutes === 1 ? "minute" : "minutes"})`,
    alarmPeriod,
    dashboard: dashboardBody(alarmPeriod),
    vpc: fleet.vpc,
    clusterAccess: policy(
      "clusters",
      { "secretsmanager:GetSecretValue": kubeconfigs, "eks:DescribeCluster": clusters, "sts:AssumeRole": roles },
      fleet.vpc ? [VPC_STATEMENT] : [],
    ),
    tokenAccess: policy("tokens", { "secretsmanager:GetSecretValue": tokens }),
  };
}
