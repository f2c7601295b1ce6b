// AssemblyScript twins of the WGSL kernels. ../../signatures.ts says what each does. Tensors are byte addresses.
export { attention, attentionBackward } from './attention';
export {
  headNorm,
  headNormBackward,
  rmsNorm,
  rmsNormBackward,
  rmsNormWeightGradient,
  swiglu,
  swigluBackward,
} from './layers';
export { matmul } from './matmul';
export { adamW, sumSquares } from './optimizer';
export { setPart } from './parts';
export { rope, ropeAndCache } from './rope';
export { addBias, blend, copy, embed, fill, gatherRows, scatterAddRows } from './rows';
export { scratchBytes, setScratch } from './scratch';
export { sampleToken, tokenLoss, valueLoss } from './tokens';

export function heapStart(): usize {
  return (__heap_base + 63) & ~63;
}
