import * as z from "zod";

/** etcd's JSON gateway takes keys and values in base64. "0" is the character after "/". */
const EVERYTHING = { key: btoa("/registry/"), range_end: btoa("/registry0") };

const rangeSchema = z.object({
  kvs: z.array(z.object({ key: z.string(), value: z.string().default("") })),
});

/** Notes what etcd holds. The function that it gives puts all of that back and deletes the rest, finalizers or not. */
export async function snapshotEtcd(url: string): Promise<() => Promise<void>> {
  async function ask(verb: string, body: object): Promise<unknown> {
    const response = await fetch(`${url}/v3/kv/${verb}`, { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused a ${verb}: ${await response.text()}`);
    return response.json();
  }
  const read = async () =>
    new Map(rangeSchema.parse(await ask("range", EVERYTHING)).kvs.map(({ key, value }) => [key, value]));

  const saved = await read();
  return async () => {
    const current = await read();
    const changes = [
      ...[...current.keys()].filter((key) => !saved.has(key)).map((key) => ({ request_delete_range: { key } })),
      ...[...saved]
        .filter(([key, value]) => current.get(key) !== value)
        .map(([key, value]) => ({ request_put: { key, value } })),
    ];
    // etcd takes 128 operations in a transaction.
    while (changes.length > 0) await ask("txn", { success: changes.splice(0, 128) });
  };
}
