import { sum } from './arrays.ts';

export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(sum(parts.map(({ length }) => length)));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/**
 * Lets the browser take bytes as they are made. Chromium refuses a Blob of more than 500 MB that is built from arrays,
 * and takes one from a stream. It would also replace the error of a stream that fails with one of its own.
 */
export async function pour<T>(
  parts: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  take: (response: Response) => Promise<T>,
): Promise<T> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const writer = writable.getWriter();
  async function fill(): Promise<void> {
    for await (const part of parts) await writer.write(part);
    await writer.close();
  }
  try {
    return (await Promise.all([take(new Response(readable)), fill()]))[0];
  } catch (error) {
    void writer.abort(error).catch(() => undefined);
    throw error;
  }
}

/** Passes bytes through a stream, such as one that unpacks them. It stops as soon as it has more than `limit`. */
export async function transformed(
  bytes: Uint8Array,
  { readable, writable }: CompressionStream | DecompressionStream,
  limit = Infinity,
): Promise<Uint8Array> {
  const writer = writable.getWriter();
  // The reader hears of the same failure.
  Promise.all([writer.write(bytes as Uint8Array<ArrayBuffer>), writer.close()]).catch(() => undefined);
  const reader = readable.getReader();
  const parts: Uint8Array[] = [];
  let length = 0;
  while (length <= limit) {
    const { done, value } = await reader.read();
    if (done) break;
    parts.push(value);
    length += value.length;
  }
  await reader.cancel();
  return joinBytes(parts);
}
