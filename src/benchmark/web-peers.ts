import { messageOf } from '../core/errors.ts';
import type { BenchmarkSetup } from './benchmark.ts';
import type { Peer } from './work.ts';

/** Those that run on the Web's engines. They are development dependencies, so any may be missing. */
export async function webPeers(
  gpu: GPU | undefined,
  leastSeconds: number,
  say: BenchmarkSetup['say'],
): Promise<Peer[]> {
  const loaders: Record<string, () => Promise<Peer>> = {
    'jax-js': async () => (await import('./peers/jax.ts')).jaxPeer(gpu ? 'gpu' : 'cpu', leastSeconds),
    ...(gpu && {
      'TensorFlow.js': async () =>
        (await import('./peers/tensorflow.ts')).tensorflowPeer(
          (await gpu.requestAdapter({ powerPreference: 'high-performance' }))!,
          leastSeconds,
        ),
    }),
  };
  const peers: Peer[] = [];
  for (const [name, load] of Object.entries(loaders)) {
    await load().then(
      (peer) => peers.push(peer),
      (error: unknown) => say(`${name} is left out: ${messageOf(error)}`, true),
    );
  }
  return peers;
}
