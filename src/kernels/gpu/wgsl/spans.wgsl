// What the attention kernels share. ../../signatures.ts describes the tables.

const SCALE = inverseSqrt(f32(HEAD_SIZE));

fn rowStart(row: i32) -> i32 {
  return row * (args.heads + 2 * args.kvHeads) * HEAD_SIZE;
}

// Where one head of a query starts in qkv.
fn queryStart(query: i32, head: i32) -> i32 {
  return rowStart(tables[args.spansAt + 3 * query]) + head * HEAD_SIZE;
}

fn keyRow(query: i32, j: i32) -> i32 {
  return tables[tables[args.spansAt + 3 * query + 1] + j];
}

fn keyCount(query: i32) -> i32 {
  return tables[args.spansAt + 3 * query + 2];
}

fn kvHeadOf(head: i32) -> i32 {
  return head / (args.heads / args.kvHeads);
}
