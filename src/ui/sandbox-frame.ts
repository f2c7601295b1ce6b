/**
 * Runs a plugin in a worker inside a sandboxed frame. The frame's opaque origin has no storage, and its policy allows no
 * request. The worker inherits both, has no window to navigate, and can be ended in the middle of a loop.
 */
import { RunError } from '../core/errors.ts';
import { LIMITS, ScriptFault, type Sandbox } from '../plugins/sandbox.ts';

/** On an isolated page WebKit starts no worker from a blob here. A `data:` address comes second, since its length is limited. */
const FRAME = `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; worker-src blob: data:">
<script>
  onmessage = ({ source, data, ports: [work, trouble] }) => {
    if (source !== parent) return;
    function start(address, otherwise) {
      const worker = new Worker(address);
      worker.onmessage = () => {
        otherwise = worker.onmessage = null;
        worker.postMessage(null, [work]);
      };
      worker.onerror = (event) => {
        event.preventDefault();
        if (otherwise && !event.message) otherwise();
        else trouble.postMessage(event.message);
      };
    }
    const blob = new Blob([data], { type: 'text/javascript;charset=utf-8' });
    const reader = new FileReader();
    reader.onload = () => start(reader.result);
    start(URL.createObjectURL(blob), () => reader.readAsDataURL(blob));
  };
</script>`;

/**
 * A rejection that nothing handles is reported in a task of its own, which an answer has to wait for. The last line asks
 * for the port, which a worker that did not start would have taken with it.
 */
const LISTENER = `
onmessage = ({ ports: [port] }) => {
  let reasons;
  onunhandledrejection = (event) => (event.preventDefault(), reasons.push(event.reason));
  const later = (act) => setTimeout(() => setTimeout(act));
  port.onmessage = ({ data }) => {
    reasons = [];
    const text = answer(data);
    later(() => port.postMessage(reasons.length > 0 ? rejected(reasons[0]) : text));
  };
};
self.postMessage(null);`;

/** A laptop that wakes from sleep fires every overdue timer at once, so the limit has a second, short leg. */
const GRACE_MILLISECONDS = 300;

export async function openFrameSandbox(script: string, use?: 'trial'): Promise<Sandbox> {
  const { seconds } = LIMITS[use ?? 'plugin'];
  const frame = Object.assign(document.createElement('iframe'), {
    hidden: true,
    title: 'Plugin sandbox',
    srcdoc: FRAME,
  });
  frame.sandbox.add('allow-scripts');
  await new Promise((resolve) => {
    frame.onload = resolve;
    document.body.append(frame);
  });
  const work = new MessageChannel();
  const trouble = new MessageChannel();
  frame.contentWindow!.postMessage(script + LISTENER, '*', [work.port2, trouble.port2]);

  let ended: Error | undefined;
  let rejectPending: ((error: Error) => void) | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  function close(cause: Error = new RunError('The sandbox was closed. Try again.')): void {
    ended ??= cause;
    rejectPending?.(ended);
    for (const { port1 } of [work, trouble]) port1.close();
    frame.remove();
  }
  // An error of the script has a message. A worker that could not start has none.
  trouble.port1.onmessage = ({ data }) =>
    close(data ? new ScriptFault(String(data)) : new RunError('This browser did not start the sandbox. Try another.'));

  function send(request: string): Promise<string | undefined> {
    let timer: ReturnType<typeof setTimeout>;
    return new Promise<string | undefined>((resolve, reject) => {
      if (ended) return reject(ended);
      rejectPending = reject;
      const giveUp = (): void => (resolve(undefined), close());
      timer = setTimeout(() => (timer = setTimeout(giveUp, GRACE_MILLISECONDS)), 1000 * seconds);
      work.port1.onmessage = ({ data }) => resolve(String(data));
      work.port1.postMessage(request);
    }).finally(() => clearTimeout(timer));
  }
  return {
    ask(request) {
      const reply = queue.then(() => send(request));
      queue = reply.catch(() => undefined);
      return reply;
    },
    close: () => close(),
  };
}
