fn kernel(run: i32) {
  if (run >= args.runs) { return; }
  var later = 0.0;
  for (var t = starts[run + 1] - 1; t >= starts[run]; t--) {
    later = signal[t] + select(args.gamma * later, 0.0, cuts[t] != 0);
    out[t] = later;
  }
}
