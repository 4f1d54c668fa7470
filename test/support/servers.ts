// Servers that are this file's alone until its process ends. `stop` leaves them running for the next file.
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { inject } from "vitest";
import { type ApiServer, type ApiServerAddress, apiServerAt } from "../../infra/sandbox/api-server.ts";
import type { Moto } from "../../infra/sandbox/moto.ts";

async function borrow<Address>(kind: string): Promise<Address> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(`${inject("lender")}/${kind}`, { agent: false }, resolve).on("error", reject);
  });
  if (response.statusCode !== 200) throw new Error(await text(response));
  const [line] = await once(createInterface(response), "line");
  response.socket.unref();
  return JSON.parse(line);
}

export const borrowApiServer = async (): Promise<ApiServer> =>
  apiServerAt(await borrow<ApiServerAddress>("api-server"));

export const borrowMoto = async (): Promise<Moto> => ({
  ...(await borrow<Omit<Moto, "stop">>("moto")),
  stop: async () => {},
});
