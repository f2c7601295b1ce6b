const MAX_ENTRIES = 20_000;

/** For a pure function of a short text that recurs at every step. The same string comes back, with its hash known. */
export function memoised<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    let value = known.get(text);
    if (value === undefined) {
      if (known.size === MAX_ENTRIES) known.clear();
      known.set(text, (value = compute(text)));
    }
    return value;
  };
}

/** For what is derived from a large object that never changes, such as an index of a catalogue. */
export function cachedFor<Key extends object, T>(compute: (key: Key) => T): (key: Key) => T {
  const known = new WeakMap<Key, T>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) known.set(key, (value = compute(key)));
    return value;
  };
}
