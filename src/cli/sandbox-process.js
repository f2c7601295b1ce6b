// The whole program of a sandbox's process. It may read no file, so sandbox.ts hands it over as text.
import { createContext, runInContext } from 'node:vm';

const [milliseconds, megabytes] = process.argv.slice(-2).map(Number);
const CHECK_EVERY_BYTES = 2 ** 24;

/** By the id of their sandbox. */
const contexts = new Map();

let uncheckedBytes = 0;

/** V8 limits only its heap, and the contents of typed arrays lie outside it. */
function noteAllocation(bytes) {
  uncheckedBytes += bytes;
  if (uncheckedBytes < CHECK_EVERY_BYTES) return;
  uncheckedBytes = 0;
  const isFull = () => process.memoryUsage().arrayBuffers > megabytes * 2 ** 20;
  // The second collection waits until the first has freed its buffers.
  for (let i = 0; i < 2 && isFull(); i++) globalThis.gc();
  if (!isFull()) return;
  process.stderr.write('JavaScript heap out of memory');
  process.exit(1);
}

/** Runs inside the context, before any other code. */
function countAllocations(note) {
  const { construct } = Reflect;
  for (const name of Object.getOwnPropertyNames(globalThis).filter((some) =>
    /\dArray$|ClampedArray$|Buffer$/.test(some),
  )) {
    const counted = new Proxy(globalThis[name], {
      construct(target, args, newTarget) {
        const made = construct(target, args, newTarget === counted ? target : newTarget);
        note(+made.byteLength);
        return made;
      },
    });
    counted.prototype.constructor = counted;
    globalThis[name] = counted;
  }
}

const rejections = [];
process.on('unhandledRejection', (reason) => rejections.push(reason));

async function reply({ id, script, request }) {
  if (script !== undefined) contexts.set(id, createContext(Object.create(null), { microtaskMode: 'afterEvaluate' }));
  const context = contexts.get(id);
  const run = (code, filename = 'gymlet-call') => runInContext(code, context, { timeout: milliseconds, filename });
  try {
    if (script !== undefined) {
      run(`(${countAllocations})`)(noteAllocation);
      run(script, 'gymlet-sandbox');
    }
    context.gymletInput = request;
    let text = run('`${answer(gymletInput)}`');
    // Node reports a rejection that nothing handles at the end of the turn.
    await new Promise(setImmediate);
    if (rejections.length > 0) {
      context.gymletInput = rejections[0];
      text = run('`${rejected(gymletInput)}`');
    }
    return { text };
  } catch (error) {
    return error?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? {} : { thrown: String(error?.message) };
  } finally {
    await new Promise(setImmediate);
    rejections.length = 0;
  }
}

// A signal to all of a job's processes must leave the run time to finish its step. This one ends with its parent.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);
process.on('message', async (message) => {
  if (message.request === undefined) contexts.delete(message.id);
  else process.send(await reply(message));
});
process.send('started');
