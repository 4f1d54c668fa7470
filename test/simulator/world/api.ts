// An API server's storage: versions, UIDs, merge patches and finalizers. A stored object is never changed in place.
import { apply as mergePatch } from "tiny-merge-patch";
import { stamp } from "../history.ts";

export interface StoredCondition {
  [field: string]: unknown;
  type: string;
  status: string;
  reason?: string;
}

export interface Stored {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    uid?: string;
    resourceVersion?: string;
    generation?: number;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    finalizers?: string[];
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: { apiVersion: string; kind: string; name: string; uid?: string }[];
  };
  spec?: object;
  status?: { conditions?: StoredCondition[] } & Record<string, unknown>;
}

export class Api {
  readonly #kinds = new Map<string, Map<string, Stored>>();
  readonly #now: () => number;
  #version = 0;
  /** Goes up with every change. */
  get version() {
    return this.#version;
  }

  constructor(now: () => number) {
    this.#now = now;
  }

  #of(kind: string) {
    return this.#kinds.get(kind) ?? this.#kinds.set(kind, new Map()).get(kind)!;
  }

  list = (kind: string) => [...this.#of(kind).values()];
  get = (kind: string, name: string) => this.#of(kind).get(name);

  put(object: Stored): Stored {
    const stored = { ...object, metadata: { ...object.metadata, resourceVersion: String(++this.#version) } };
    this.#of(object.kind).set(object.metadata.name, stored);
    return stored;
  }

  create(object: Stored, at = this.#now()) {
    const born = { uid: `uid-${this.#version}-${object.kind.length}`, generation: 1, creationTimestamp: stamp(at) };
    return this.put({ ...object, metadata: { ...object.metadata, ...born } });
  }

  patch(kind: string, name: string, body: object) {
    const before = this.get(kind, name);
    return before && this.put(mergePatch(before, body) as Stored);
  }

  /** Gives what a finalizer keeps. */
  delete(kind: string, name: string) {
    const object = this.get(kind, name);
    if (!object?.metadata.finalizers) return this.purge(kind, name);
    return this.patch(kind, name, {
      metadata: { deletionTimestamp: object.metadata.deletionTimestamp ?? stamp(this.#now()) },
    });
  }

  purge(kind: string, name: string): undefined {
    if (this.#of(kind).delete(name)) this.#version++;
  }
}
