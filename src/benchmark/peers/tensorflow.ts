import { WebGPUBackend } from '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import { range } from '../../core/arrays.ts';
import { CHECKED, measure, weightsOf, type Peer } from '../work.ts';

/** On a device of its own, with the limits that TensorFlow.js asks for itself. */
export async function tensorflowPeer(adapter: GPUAdapter, leastSeconds: number): Promise<Peer> {
  const {
    maxComputeWorkgroupStorageSize,
    maxComputeInvocationsPerWorkgroup,
    maxStorageBufferBindingSize,
    maxBufferSize,
  } = adapter.limits;
  const requiredLimits = {
    maxComputeWorkgroupStorageSize,
    maxComputeInvocationsPerWorkgroup,
    maxStorageBufferBindingSize,
    maxBufferSize,
  };
  const device = await adapter.requestDevice({ requiredLimits });
  if (tf.findBackendFactory('webgpu')) tf.removeBackend('webgpu');
  tf.registerBackend('webgpu', () => new WebGPUBackend(device, adapter.info));
  await tf.setBackend('webgpu');
  return {
    name: 'TensorFlow.js',
    async measure(work) {
      if (work.name !== 'matmul') return;
      const { size, repeats } = work;
      const [a, b] = ['a', 'b'].map((name) => tf.tensor2d(weightsOf(name, size * size), [size, size]));
      async function step(): Promise<number[]> {
        const cells = tf.tidy(() =>
          tf.slice(
            range(repeats)
              .map(() => tf.matMul(a, b))
              .at(-1)!,
            [0, 0],
            [1, CHECKED.cells],
          ),
        );
        return [...(await cells.data().finally(() => cells.dispose()))];
      }
      return measure({ step, close: () => tf.dispose([a, b]) }, leastSeconds);
    },
  };
}
