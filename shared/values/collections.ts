/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function indexBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item> {
  const index = new Map<Key, Item>();
  for (const item of items) index.set(keyOf(item), item);
  return index;
}

/** Shared by all who have nothing to give, so that a healthy node leaves no garbage. */
export const NONE: readonly never[] = [];

/** One list after the other. It makes no copy if either is empty. */
export const joined = <Item>(first: readonly Item[], second: readonly Item[]): readonly Item[] =>
  first.length === 0 ? second : second.length === 0 ? first : [...first, ...second];

/** Each item's value, if it has one. Several times faster than `flatMap`, which matters when it is for every node. */
export function mapDefined<Item, Value>(items: readonly Item[], valueOf: (item: Item) => Value | undefined): Value[] {
  const values: Value[] = [];
  for (const item of items) {
    const value = valueOf(item);
    if (value !== undefined) values.push(value);
  }
  return values;
}

/** `flat`, which is slow on long lists. */
export function concatenated<Item>(lists: readonly (readonly Item[])[]): Item[] {
  const all: Item[] = [];
  for (const list of lists) for (const item of list) all.push(item);
  return all;
}
