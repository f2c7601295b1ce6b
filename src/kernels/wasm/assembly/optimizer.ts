import { at, dot, fourAt, storeLanes } from './vectors';

export function sumSquares(x: usize, partials: usize, count: i32, parts: i32): void {
  const size = (count + parts - 1) / parts;
  for (let part = 0; part < parts; part++) {
    const start = at(x, part * size);
    store<f32>(at(partials, part), dot(start, start, min(size, count - part * size)));
  }
}

export function adamW(
  weights: usize,
  gradient: usize,
  moment1: usize,
  moment2: usize,
  count: i32,
  decayed: i32,
  gradientScale: f32,
  learningRate: f32,
  beta1: f32,
  beta2: f32,
  correction1: f32,
  correction2: f32,
  weightDecay: f32,
): void {
  for (let i = 0; i < count; i += 4) {
    const slope = f32x4.mul(fourAt(gradient, i), f32x4.splat(gradientScale));
    const first = f32x4.add(
      f32x4.mul(f32x4.splat(beta1), fourAt(moment1, i)),
      f32x4.mul(f32x4.splat(1 - beta1), slope),
    );
    const squared = f32x4.mul(f32x4.mul(f32x4.splat(1 - beta2), slope), slope);
    const second = f32x4.add(f32x4.mul(f32x4.splat(beta2), fourAt(moment2, i)), squared);
    const decays = i32x4.lt_s(i32x4.add(i32x4.splat(i), i32x4(0, 1, 2, 3)), i32x4.splat(decayed));
    const kept = v128.bitselect(f32x4.splat(1 - learningRate * weightDecay), f32x4.splat(1), decays);
    const spread = f32x4.add(f32x4.sqrt(f32x4.div(second, f32x4.splat(correction2))), f32x4.splat(1e-8));
    const step = f32x4.div(f32x4.div(first, f32x4.splat(correction1)), spread);
    const moved = f32x4.sub(f32x4.mul(fourAt(weights, i), kept), f32x4.mul(f32x4.splat(learningRate), step));
    storeLanes(at(weights, i), moved, count - i);
    storeLanes(at(moment1, i), first, count - i);
    storeLanes(at(moment2, i), second, count - i);
    storeLanes(at(gradient, i), f32x4.splat(0), count - i);
  }
}
