// What `connect` keeps in Secrets Manager. None of it is ever printed by `--store`.
import { readFileSync } from "node:fs";
import { isNamed } from "../../aws/client-options.ts";
import { Secrets } from "../../aws/secrets.ts";
import { rethrowExplained, type StackLocation } from "../../aws/stack.ts";
import type { FoundCluster } from "../../fleet/lookup.ts";
import { derivedToken, newToken, tokensIn } from "../../fleet/tokens.ts";
import { KubeApi } from "../../kubernetes/api.ts";
import { storedTransport } from "../../kubernetes/connections.ts";
import { ownKubeconfig, storedKubeconfig, tokenKubeconfig } from "../../kubernetes/kubeconfig.ts";
import { openTransport } from "../../kubernetes/transport.ts";
import { TOKEN_SECRET } from "../../manifests/rbac.ts";
import { digText } from "../../parsing/parse.ts";
import { UsageError } from "../usage-error.ts";

export interface CredentialOptions extends StackLocation {
  kubeconfig?: string;
  context?: string;
}

function textIn(id: string, secrets: Secrets, place: StackLocation): Promise<string | undefined> {
  const isAbsent = (error: unknown): boolean =>
    error instanceof Error && isNamed(error.cause, "ResourceNotFoundException");
  return secrets.read(id).catch((error: unknown) => (isAbsent(error) ? undefined : rethrowExplained(place)(error)));
}

/** The newest token, or nothing if the secret does not exist. */
async function tokenIn(id: string, secrets: Secrets, place: StackLocation): Promise<string | undefined> {
  const text = await textIn(id, secrets, place);
  const token = text === undefined ? undefined : tokensIn(text).at(-1);
  if (text !== undefined && !token)
    throw new UsageError(`secret ${id} holds no token of 32 or more letters, digits, - and _`);
  return token;
}

export async function storedToken({ name, webhookSecret }: FoundCluster, place: StackLocation): Promise<string> {
  if (!webhookSecret) throw new UsageError(`give ${name} a webhookSecret in fleet.yaml first`);
  const token = await tokenIn(webhookSecret.id, new Secrets({ region: place.region }), place);
  if (!token) throw new UsageError(`secret ${webhookSecret.id} does not exist; "fleet-medic connect --store" makes it`);
  return webhookSecret.isParents ? derivedToken(token, name) : token;
}

/** The service account's own kubeconfig, tried once. The user's credentials only fetch it. */
async function accountKubeconfig(options: CredentialOptions): Promise<{ text: string; server: string }> {
  const config = ownKubeconfig(options);
  const secret = await new KubeApi(openTransport(config)).get(TOKEN_SECRET);
  const token = digText(secret, "data", "token");
  if (!token)
    throw new UsageError(
      secret
        ? "the service account has no token yet; try again in a few seconds"
        : `context ${config.currentContext} has no fleet-medic service account; apply the output of "fleet-medic connect" first`,
    );
  const { server = "", caData, caFile, tlsServerName, skipTLSVerify } = config.getCurrentCluster() ?? {};
  const ownCa = caFile ? readFileSync(caFile, "utf8") : caData;
  const certificateAuthority = ownCa ?? (skipTLSVerify ? digText(secret, "data", "ca.crt") : undefined);
  const text = tokenKubeconfig(
    { server, certificateAuthority, tlsServerName },
    Buffer.from(token, "base64").toString(),
  );
  await new KubeApi(storedTransport(text, "the service account's kubeconfig")).served();
  return { text, server };
}

/** Nothing for a kubeconfig that could not be used anyway. */
function serverIn(kubeconfig: string): string | undefined {
  try {
    return storedKubeconfig(kubeconfig, "the secret").getCurrentCluster()?.server;
  } catch {
    return undefined;
  }
}

/** A webhook token that exists is kept, since configurations in clusters hold it. */
export async function storeCredentials(
  { entry, workload, webhookSecret }: FoundCluster,
  options: CredentialOptions,
): Promise<{ secret: string; holds: string }[]> {
  const secrets = new Secrets({ region: options.region });
  const stored: { secret: string; holds: string }[] = [];
  const store = async (secret: string, text: string, holds: string): Promise<void> => {
    await secrets.write(secret, text).catch(rethrowExplained(options));
    stored.push({ secret, holds });
  };
  if (entry.kubeconfigSecret !== undefined && !workload) {
    const { text, server } = await accountKubeconfig(options);
    const before = serverIn((await textIn(entry.kubeconfigSecret, secrets, options)) ?? "") ?? server;
    // A forgotten current context would put one cluster under another's name, and so under its mode.
    if (new URL(before).href !== new URL(server).href && options.context === undefined)
      throw new UsageError(
        `secret ${entry.kubeconfigSecret} is for ${before}, but the current context is for ${server}; to replace it, name the context with --context`,
      );
    await store(entry.kubeconfigSecret, text, `the service account's kubeconfig for ${server}`);
  }
  if (webhookSecret && !(await tokenIn(webhookSecret.id, secrets, options)))
    await store(webhookSecret.id, newToken(), "a new webhook token");
  return stored;
}
