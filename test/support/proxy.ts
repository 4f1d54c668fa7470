import { once } from "node:events";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { createServer, request } from "node:https";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { onTestFinished } from "vitest";
import type { ApiServer } from "../../infra/sandbox/api-server.ts";

export interface Answer {
  status: number;
  headers?: IncomingHttpHeaders;
  body: string | Buffer;
}

export interface Exchange {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  response: ServerResponse;
  /** The real server's answer, unzipped. */
  forward(this: void): Promise<Answer>;
}

/** Gives the answer, or nothing if it has dealt with the response itself. */
export type Meddler = (exchange: Exchange) => Answer | undefined | Promise<Answer | undefined>;

export interface Proxy {
  url: string;
  kubeconfig: string;
  seen: Exchange[];
  connections(this: void): number;
  close(this: void): void;
}

/** An answer in the API server's own form. */
export const refusal = (status: number, message: string, headers?: IncomingHttpHeaders): Answer => ({
  status,
  headers,
  body: JSON.stringify({ kind: "Status", status: "Failure", code: status, message }),
});

/** Stands in front of an API server until it is closed. A meddler may change `url` and `headers` before it forwards. */
export async function openProxy(server: ApiServer, meddle: Meddler = ({ forward }) => forward()): Promise<Proxy> {
  const seen: Exchange[] = [];
  let connections = 0;

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", headers } = incoming;
    const url = new URL(server.url + incoming.url);
    const payload = await buffer(incoming);
    const forward = async (): Promise<Answer> => {
      const real = await new Promise<IncomingMessage>((resolve, reject) => {
        request(url, { method, headers, ca: server.ca }, resolve).on("error", reject).end(payload);
      });
      const body = await buffer(real);
      const isZipped = real.headers["content-encoding"] === "gzip";
      const { "content-type": type = "text/plain" } = real.headers;
      return {
        status: real.statusCode ?? 0,
        headers: { "content-type": type },
        body: isZipped ? gunzipSync(body) : body,
      };
    };
    const exchange = { method, url, headers, response, forward };
    seen.push(exchange);
    const answer = await meddle(exchange);
    if (answer) response.writeHead(answer.status, answer.headers).end(answer.body);
  }

  const proxy = createServer(server.tls, (incoming, response) => {
    handle(incoming, response).catch(() => response.destroy());
  });
  // Node would close a connection after 5 idle seconds, which on a busy machine is in the middle of a test.
  proxy.keepAliveTimeout = 0;
  proxy.on("connection", () => connections++);
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const close = (): void => proxy.close().closeAllConnections();

  const address = proxy.address();
  const url = `https://127.0.0.1:${typeof address === "object" ? address?.port : address}`;
  return { url, kubeconfig: server.kubeconfig().replace(server.url, url), seen, connections: () => connections, close };
}

/** Stands in front of an API server until the test ends. */
export async function startProxy(server: ApiServer, meddle?: Meddler): Promise<Proxy> {
  const proxy = await openProxy(server, meddle);
  onTestFinished(proxy.close);
  return proxy;
}
