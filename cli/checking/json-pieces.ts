// The plan of 100 checks on 5,000 nodes is 300 MB of JSON, so it is never made as one text.

/** The text of `JSON.stringify(value, undefined, 2)` for plain data, with a piece for each value `depth` levels down. */
export function* jsonPieces(value: unknown, depth: number, margin: string = "\n"): Generator<string, void, void> {
  const isOpened = depth > 0 && typeof value === "object" && value !== null;
  const entries = isOpened ? Object.entries(value).filter(([, inner]) => inner !== undefined) : [];
  if (entries.length === 0) return yield JSON.stringify(value, undefined, 2).replaceAll("\n", margin);
  const isList = Array.isArray(value);
  let before = isList ? "[" : "{";
  for (const [key, inner] of entries) {
    yield `${before}${margin}  ${isList ? "" : `${JSON.stringify(key)}: `}`;
    yield* jsonPieces(inner, depth - 1, `${margin}  `);
    before = ",";
  }
  yield `${margin}${isList ? "]" : "}"}`;
}
