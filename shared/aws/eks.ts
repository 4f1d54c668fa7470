// EKS by IAM: the cluster's address from DescribeCluster, and a presigned STS URL as its token.
import { DescribeClusterCommand, EKSClient, type EKSClientConfig } from "@aws-sdk/client-eks";
import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import { SignatureV4 } from "@smithy/signature-v4";
import type { Eks } from "../fleet/ways-in.ts";
import type { Endpoint } from "../kubernetes/kubeconfig.ts";
import { messageOf } from "../values/text.ts";
import { HOUR, MINUTE } from "../values/time.ts";
import { Cache } from "./cache.ts";
import { CLIENT_OPTIONS } from "./client-options.ts";

/** A token lasts 15 minutes, but no longer than its credentials, which the SDK renews 5 minutes before they end. */
const TOKEN_KEPT_FOR = 4 * MINUTE;

function assumed(
  RoleArn: string,
  ExternalId: string | undefined,
  region: string | undefined,
): EKSClientConfig["credentials"] {
  const sts = new STSClient({ ...CLIENT_OPTIONS, region });
  return async () => {
    const { Credentials } = await sts.send(
      new AssumeRoleCommand({ RoleArn, ExternalId, RoleSessionName: "fleet-medic" }),
    );
    const { AccessKeyId = "", SecretAccessKey = "", SessionToken, Expiration } = Credentials ?? {};
    return {
      accessKeyId: AccessKeyId,
      secretAccessKey: SecretAccessKey,
      sessionToken: SessionToken,
      expiration: Expiration,
    };
  };
}

/** Nothing is sent here: the API server has STS check the signature. */
export async function eksToken(cluster: string, { config }: EKSClient): Promise<string> {
  const region = await config.region();
  const hostname = `sts.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  const signer = new SignatureV4({ service: "sts", region, credentials: config.credentials, sha256: config.sha256 });
  const request = {
    method: "GET",
    protocol: "https:",
    hostname,
    path: "/",
    query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
    headers: { host: hostname, "x-k8s-aws-id": cluster },
  };
  const { query = {} } = await signer.presign(request, { expiresIn: 60 });
  const search = new URLSearchParams(
    Object.entries(query).map(([name, value]): [string, string] => [name, String(value)]),
  );
  return `k8s-aws-v1.${Buffer.from(`https://${hostname}/?${search.toString()}`).toString("base64url")}`;
}

const clientKey = ({ region, roleArn, externalId }: Eks): string => JSON.stringify([region, roleArn, externalId]);

export class EksAccess {
  readonly #region: string | undefined;
  readonly #clients = new Cache<EKSClient>(Infinity);
  readonly #endpoints = new Cache<Endpoint>(HOUR);
  readonly #tokens = new Cache<string>(TOKEN_KEPT_FOR);

  constructor(region?: string) {
    this.#region = region;
  }

  async #using<T>(eks: Eks, use: (client: EKSClient) => Promise<T>): Promise<T> {
    const { name, roleArn, externalId, region = this.#region } = eks;
    const make = async (): Promise<EKSClient> =>
      new EKSClient({
        ...CLIENT_OPTIONS,
        region,
        credentials: roleArn ? assumed(roleArn, externalId, region) : undefined,
      });
    try {
      return await use(await this.#clients.get(clientKey(eks), make));
    } catch (cause) {
      throw new Error(`EKS cluster ${name}${roleArn ? `, as ${roleArn}` : ""}: ${messageOf(cause)}`, { cause });
    }
  }

  endpoint(eks: Eks): Promise<Endpoint> {
    const describe = async (client: EKSClient): Promise<Endpoint> => {
      const { cluster } = await client.send(new DescribeClusterCommand({ name: eks.name }));
      if (!cluster?.endpoint) throw new Error(`it has no endpoint yet (status ${cluster?.status})`);
      return { server: cluster.endpoint, certificateAuthority: cluster.certificateAuthority?.data };
    };
    return this.#endpoints.get(JSON.stringify(eks), () => this.#using(eks, describe));
  }

  token(eks: Eks): Promise<string> {
    return this.#tokens.get(JSON.stringify(eks), () => this.#using(eks, (client) => eksToken(eks.name, client)));
  }

  /** The role's session goes too: it may have been revoked, and would otherwise sign for up to an hour more. */
  forget(eks: Eks): void {
    this.#clients.forget(clientKey(eks));
    for (const cache of [this.#endpoints, this.#tokens]) cache.forget(JSON.stringify(eks));
  }
}
