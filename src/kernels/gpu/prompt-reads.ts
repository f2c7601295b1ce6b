/** Firefox looks for finished GPU work every 100 ms, and at each submission. Other browsers need no prompting. */
const NEEDS_PROMPTING = /\bGecko\/\d/.test(globalThis.navigator?.userAgent ?? '');

/** Submits nothing every millisecond until `reading` settles. */
export function promptUntil(queue: GPUQueue, reading: Promise<unknown>): void {
  if (!NEEDS_PROMPTING) return;
  const timer = setInterval(() => queue.submit([]), 1);
  const stop = (): void => clearInterval(timer);
  reading.then(stop, stop);
}
