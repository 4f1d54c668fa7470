// What `connect` keeps in Secrets Manager. None of it is ever printed by `--store`.
import { readFileSync } from "node:fs";
import { isNamed } from "../shared/aws/client-options.ts";
import { Secrets } from "../shared/aws/secrets.ts";
import type { StackPlace } from "../shared/aws/stack.ts";
import type { FoundCluster } from "../shared/fleet/lookup.ts";
import { derivedToken, newToken, tokensIn } from "../shared/fleet/tokens.ts";
import { KubeApi } from "../shared/kubernetes/api.ts";
import { storedTransport } from "../shared/kubernetes/connections.ts";
import { ownKubeconfig, storedKubeconfig, tokenKubeconfig } from "../shared/kubernetes/kubeconfig.ts";
import { openTransport } from "../shared/kubernetes/transport.ts";
import { TOKEN_SECRET } from "../shared/manifests/rbac.ts";
import { digText } from "../shared/parsing/parse.ts";
import { inOneLine } from "./stack.ts";
import { EXIT, plain, print, printJson, UsageError } from "./terminal.ts";

export interface StoreFlags extends StackPlace {
  kubeconfig?: string;
  context?: string;
  output: "yaml" | "json";
}

function textIn(id: string, secrets: Secrets, place: StackPlace): Promise<string | undefined> {
  const isAbsent = (error: unknown): boolean =>
    error instanceof Error && isNamed(error.cause, "ResourceNotFoundException");
  return secrets.read(id).catch((error: unknown) => (isAbsent(error) ? undefined : inOneLine(place)(error)));
}

/** The newest token, or nothing if the secret does not exist. */
async function tokenIn(id: string, secrets: Secrets, place: StackPlace): Promise<string | undefined> {
  const text = await textIn(id, secrets, place);
  const token = text === undefined ? undefined : tokensIn(text).at(-1);
  if (text !== undefined && !token)
    throw new UsageError(`secret ${id} holds no token of 32 or more letters, digits, - and _`);
  return token;
}

export async function storedToken({ name, webhookSecret }: FoundCluster, place: StackPlace): Promise<string> {
  if (!webhookSecret) throw new UsageError(`give ${name} a webhookSecret in fleet.yaml first`);
  const token = await tokenIn(webhookSecret.id, new Secrets({ region: place.region }), place);
  if (!token) throw new UsageError(`secret ${webhookSecret.id} does not exist; "fleet-medic connect --store" makes it`);
  return webhookSecret.isParents ? derivedToken(token, name) : token;
}

/** The service account's own kubeconfig, tried once. The user's credentials only fetch it. */
async function accountKubeconfig(flags: StoreFlags): Promise<{ text: string; server: string }> {
  const config = ownKubeconfig(flags);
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
  flags: StoreFlags,
): Promise<number> {
  const secrets = new Secrets({ region: flags.region });
  const stored: { secret: string; holds: string }[] = [];
  const store = async (secret: string, text: string, holds: string): Promise<void> => {
    await secrets.write(secret, text).catch(inOneLine(flags));
    stored.push({ secret, holds });
  };
  if (entry.kubeconfigSecret !== undefined && !workload) {
    const { text, server } = await accountKubeconfig(flags);
    const before = serverIn((await textIn(entry.kubeconfigSecret, secrets, flags)) ?? "") ?? server;
    // A forgotten current context would put one cluster under another's name, and so under its mode.
    if (new URL(before).href !== new URL(server).href && flags.context === undefined)
      throw new UsageError(
        `secret ${entry.kubeconfigSecret} is for ${before}, but the current context is for ${server}; to replace it, name the context with --context`,
      );
    await store(entry.kubeconfigSecret, text, `the service account's kubeconfig for ${server}`);
  }
  if (webhookSecret && !(await tokenIn(webhookSecret.id, secrets, flags)))
    await store(webhookSecret.id, newToken(), "a new webhook token");

  if (flags.output === "json") printJson({ version: 1, stored });
  else
    print(
      stored.length > 0
        ? stored.map(({ secret, holds }) => plain(`Stored ${holds} in secret ${secret}.`))
        : ["There is nothing to store."],
    );
  return EXIT.ok;
}
