// What the two matrix products share.

fn wordAt(index: i32) -> u32 {
  return bitcast<u32>(b[index]);
}

// Slabs lie one below the other.
fn storeRow(slab: i32, row: i32, column: i32, sums: vec4f) {
  if (row >= args.m) { return; }
  let values = args.scale * sums;
  for (var i = 0; i < min(4, args.n - column); i++) {
    let cell = args.outOffset + (slab * args.m + row) * args.outStride + column + i;
    if (args.accumulate != 0) { out[cell] += values[i]; } else { out[cell] = values[i]; }
  }
}
