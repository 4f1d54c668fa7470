import type { Check, RemediatorName } from "../history.ts";
import type { Api } from "./api.ts";
import type { Host } from "./host.ts";

/** Something in the cluster that asks for a repair: a request, or the mark on a Machine. */
export interface Ask {
  host: Host;
  api: Api;
  of: RemediatorName | "owner";
  /** The kind of check that makes such asks. */
  kind: Check["kind"];
  /** The check that it names as its owner. */
  owner?: string;
  isByHand?: boolean;
  at: number;
  answer?: "succeeded" | "failed";
  isTimedOut?: boolean;
  isDeleting?: boolean;
  purge(): void;
}

/** What the product's write meant to the world. */
export type Effect = { is: "asked" | "timed-out" | "withdrawn"; ask: Ask };
