// A pass plans several times, and most of what it works out is the same each time. A cached value is shared, so it
// must not be changed.

/** Works out the value once for each object. Objects are never edited: a write gives a new one. */
export function perObject<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new WeakMap<Key, Value>();
  return (key) => {
    let value = made.get(key);
    if (value === undefined) made.set(key, (value = make(key)));
    return value;
  };
}

/** Enough for a few times on each node of the largest cluster. */
const MOST_KEPT = 20_000;

/** Works out the value once for each text or number. It starts afresh when it is full, so it may live for ever. */
export function perValue<Key extends string | number, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new Map<Key, Value>();
  return (key) => {
    let value = made.get(key);
    if (value === undefined) {
      if (made.size >= MOST_KEPT) made.clear();
      made.set(key, (value = make(key)));
    }
    return value;
  };
}
