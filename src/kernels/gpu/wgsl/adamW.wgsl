fn kernel(i: i32) {
  if (i >= args.count) { return; }
  let slope = gradient[i] * args.gradientScale;
  let first = args.beta1 * moment1[i] + (1.0 - args.beta1) * slope;
  let second = args.beta2 * moment2[i] + (1.0 - args.beta2) * slope * slope;
  let kept = select(1.0, 1.0 - args.learningRate * args.weightDecay, i < args.decayed);
  weights[i] = weights[i] * kept - args.learningRate * first / args.correction1 / (sqrt(second / args.correction2) + 1e-8);
  moment1[i] = first;
  moment2[i] = second;
  gradient[i] = 0.0;
}
