// When time is skipped, it passes for the servers too. Otherwise every pass would see a wrong clock, and hold.
import { subscribe } from "node:diagnostics_channel";
import { IncomingMessage } from "node:http";

/** Moves the `Date` of every answer that this process gets. */
export function shiftServerDates(offset: () => number): void {
  subscribe("http.client.response.finish", (message) => {
    const response: unknown = Reflect.get(Object(message), "response");
    if (response instanceof IncomingMessage && response.headers.date)
      response.headers.date = new Date(Date.parse(response.headers.date) + offset()).toUTCString();
  });
}
