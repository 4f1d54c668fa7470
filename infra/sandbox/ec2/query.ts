// The Query protocol, which EC2 and Auto Scaling each speak in their own way.
import { htmlEscape } from "escape-goat";
import type { Account } from "./account.ts";

export type Params = Record<string, string>;
/** Keys are the elements' names on the wire. */
export type Xml = string | number | boolean | undefined | Xml[] | { [element: string]: Xml };

export interface Action {
  /** The parameters that are served, up to their first dot. Any other is refused, so that none is silently ignored. */
  takes: string[];
  run(account: Account, params: Params): Record<string, Xml>;
}

export class AwsError extends Error {
  readonly code: string;
  readonly status: number;

  constructor(code: string, message: string, status: number = 400) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** The values of `PREFIX.1`, `PREFIX.2` and so on. */
export function listIn(params: Params, prefix: string, suffix: string = ""): string[] {
  const values: string[] = [];
  for (let value; (value = params[`${prefix}.${values.length + 1}${suffix}`]) !== undefined;) values.push(value);
  return values;
}

export function pageOf<T>(items: T[], token: string | undefined, size: number): { page: T[]; next?: string } {
  const start = Number(token ?? 0);
  const end = start + size;
  return { page: items.slice(start, end), next: end < items.length ? String(end) : undefined };
}

export function toXml(value: Xml, itemName: string): string {
  const element = (name: string, inner: Xml): string =>
    inner === undefined ? "" : `<${name}>${toXml(inner, itemName)}</${name}>`;
  if (typeof value !== "object") return htmlEscape(String(value));
  const children = Array.isArray(value)
    ? value.map((item) => element(itemName, item))
    : Object.entries(value).map(([name, inner]) => element(name, inner));
  return children.join("");
}
