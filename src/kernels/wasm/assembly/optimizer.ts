import { at, dot, floatAt } from './vectors';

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
  for (let i = 0; i < count; i++) {
    const slope = floatAt(gradient, i) * gradientScale;
    const first = beta1 * floatAt(moment1, i) + (1 - beta1) * slope;
    const second = beta2 * floatAt(moment2, i) + (1 - beta2) * slope * slope;
    const kept: f32 = i < decayed ? 1 - learningRate * weightDecay : 1;
    const step = first / correction1 / (sqrt<f32>(second / correction2) + 1e-8);
    store<f32>(at(weights, i), floatAt(weights, i) * kept - learningRate * step);
    store<f32>(at(moment1, i), first);
    store<f32>(at(moment2, i), second);
    store<f32>(at(gradient, i), 0);
  }
}
