// The faults between the functions and an API server.
import { type Answer, type Exchange, refusal } from "../support/proxy.ts";
import type { Deck, Kind, Opening } from "./deck.ts";
import type { Dice } from "./dice.ts";

const ON_ANY: Kind[] = ["kube: reset", "kube: hang", "kube: 429", "kube: 5xx", "kube: cut-off body"];
const ON_WRITES: Kind[] = [
  "kube: reset after the write",
  "kube: hang after the write",
  "kube: 5xx after the write",
  "kube: 409",
  "kill: before a write",
  "kill: after a write",
];

/** Reads far outnumber writes, and the writes that ask for a repair matter most. */
function openingOf({ method, url, headers }: Exchange): Opening {
  const isLaterPage = url.searchParams.has("continue");
  const key = `${headers.host} ${method} ${url.pathname} ${isLaterPage}`;
  if (method !== "GET")
    return {
      key,
      kinds: [...ON_ANY, ...ON_WRITES],
      chance: /remediations|machines\/|nodes\/|eviction/.test(url.pathname) ? 0.6 : 0.2,
    };
  if (isLaterPage) return { key, kinds: [...ON_ANY, "kube: 410 on a page"], chance: 0.05 };
  return { key, kinds: ON_ANY, chance: 0.02 };
}

export async function meddleWithKube(
  exchange: Exchange,
  deck: Deck,
  dice: Dice,
  kill: () => void,
): Promise<Answer | undefined> {
  const { forward, response } = exchange;
  const reset = (): undefined => void response.destroy();
  const serverError = (): Answer => refusal([500, 502, 503, 504][dice.between(0, 4)] ?? 500, "injected");

  switch (deck.strike(openingOf(exchange))) {
    case "kube: reset":
      return reset();
    case "kube: reset after the write":
      return forward().then(reset);
    case "kube: hang":
      return undefined;
    case "kube: hang after the write":
      return forward().then(() => undefined);
    case "kube: 409":
      return refusal(409, "the object has been modified");
    case "kube: 410 on a page":
      return refusal(410, "the provided continue parameter is too old");
    case "kube: 429":
      // The longer wait is more than a pass will sit out.
      return refusal(429, "too many requests", { "retry-after": dice.chance(0.2) ? "30" : "0" });
    case "kube: 5xx":
      return serverError();
    case "kube: 5xx after the write":
      return forward().then(serverError);
    case "kube: cut-off body": {
      const { status, headers, body } = await forward();
      const part = Buffer.from(body).subarray(0, dice.between(0, body.length - 1));
      // A middlebox may end the answer as if it were whole.
      if (dice.chance(0.5)) return { status, headers, body: part };
      response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) }).write(part, reset);
      return undefined;
    }
    case "kill: before a write":
      kill();
      return reset();
    case "kill: after a write":
      return forward().then(kill).then(reset);
    default:
      return forward();
  }
}
