fn kernel(cell: i32) {
  if (cell >= args.m * args.n) { return; }
  var total = 0.0;
  for (var slab = 0; slab < args.count; slab++) { total += slabs[slab * args.m * args.n + cell]; }
  let place = args.outOffset + cell / args.n * args.outStride + cell % args.n;
  if (args.accumulate != 0) { out[place] += total; } else { out[place] = total; }
}
