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
