import type { Page } from 'playwright-core';

interface Usage {
  usedSize: number;
  backingStorageSize: number;
}

/** Of the page and its own workers after a collection, with their buffers. */
export async function heapBytes(page: Page): Promise<number> {
  const session = await page.context().newCDPSession(page);
  const workers: string[] = [];
  session.on('Target.attachedToTarget', ({ sessionId }) => workers.push(sessionId));
  // Playwright gives no session for a worker, so messages go through the page's.
  await session.send('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: false, flatten: false });
  function ask(sessionId: string, method: string): Promise<Usage> {
    return new Promise((resolve) => {
      session.once('Target.receivedMessageFromTarget', ({ message }) => resolve(JSON.parse(message).result));
      void session.send('Target.sendMessageToTarget', { sessionId, message: JSON.stringify({ id: 1, method }) });
    });
  }

  if (workers.length === 0) throw new Error('The page has no worker to measure.');
  await session.send('HeapProfiler.collectGarbage');
  const usages: Usage[] = [await session.send('Runtime.getHeapUsage')];
  for (const worker of workers) {
    await ask(worker, 'HeapProfiler.collectGarbage');
    usages.push(await ask(worker, 'Runtime.getHeapUsage'));
  }
  await session.detach();
  return usages.reduce((total, { usedSize, backingStorageSize }) => total + usedSize + backingStorageSize, 0);
}
