fn kernel(i: i32) {
  if (i < args.count) { out[i] = source[i]; }
}
