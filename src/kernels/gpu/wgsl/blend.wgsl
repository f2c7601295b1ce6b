fn kernel(i: i32) {
  if (i < args.count) { out[i] += args.rate * (source[i] - out[i]); }
}
