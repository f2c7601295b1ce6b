// A workgroup computes COLUMNS outputs of four rows, which lie in the components of a vector. SHARERS lanes divide each
// sum, and read neighbouring weights. Past an edge it reads the last row or column again and stores nothing.

const SHARERS = LANES / COLUMNS;
const STAGED = 512;

var<workgroup> staged: array<vec4f, STAGED>;
var<workgroup> byLane: array<vec4f, LANES>;
var<workgroup> narrow: array<vec4f, MAX_RANK>;

fn wordAt(index: i32) -> u32 {
  return bitcast<u32>(b[index]);
}

fn xAt(i: vec4i) -> vec4f {
  return vec4f(x[i.x], x[i.y], x[i.z], x[i.w]);
}

// A norm's 1 / rms is the same for a whole row, and is applied to the sums.
fn inputAt(rows: vec4i, i: i32) -> vec4f {
  if (args.isGated != 0) {
    let gate = xAt(rows * 2 * args.inputs + i);
    let open = vec4f(sigmoid(gate.x), sigmoid(gate.y), sigmoid(gate.z), sigmoid(gate.w));
    return gate * open * xAt(rows * 2 * args.inputs + args.inputs + i);
  }
  let value = xAt(rows * args.inputs + i);
  if (args.isNormed != 0) { return value * normWeight[i]; }
  return value;
}

// Over the `count` lanes from `first` on, `stride` apart. All lanes must make the call.
fn sumLanes(lane: i32, own: vec4f, first: i32, count: i32, stride: i32) -> vec4f {
  byLane[lane] = own;
  workgroupBarrier();
  var total = vec4f();
  for (var i = 0; i < count; i++) { total += byLane[first + i * stride]; }
  workgroupBarrier();
  return total;
}

fn sumSharers(lane: i32, own: vec4f) -> vec4f {
  return sumLanes(lane, own, lane - lane % SHARERS, SHARERS, 1);
}

fn normFactor(lane: i32, rows: vec4i) -> vec4f {
  if (args.isNormed == 0) { return vec4f(1.0); }
  var squares = vec4f();
  for (var i = lane; i < args.inputs; i += LANES) {
    let value = xAt(rows * args.inputs + i);
    squares += value * value;
  }
  return inverseSqrt(sumLanes(lane, sumSharers(lane, squares), 0, COLUMNS, SHARERS) / f32(args.inputs) + args.epsilon);
}

// The inputs times the weights from `start` on, which are b's or the adapter's.
fn product(lane: i32, rows: vec4i, start: i32, ofAdapter: bool) -> vec4f {
  var sums = vec4f();
  for (var done = 0; done < args.inputs; done += STAGED) {
    let count = min(STAGED, args.inputs - done);
    for (var i = lane; i < count; i += LANES) { staged[i] = inputAt(rows, done + i); }
    workgroupBarrier();
    for (var i = 4 * (lane % SHARERS); i < count; i += 4 * SHARERS) {
      let j = start + done + i;
      var w: vec4f;
      if (ofAdapter) { w = vec4f(adapter[j], adapter[j + 1], adapter[j + 2], adapter[j + 3]); } else { w = fourStoredAt(j); }
      sums += w.x * staged[i] + w.y * staged[i + 1] + w.z * staged[i + 2] + w.w * staged[i + 3];
    }
    workgroupBarrier();
  }
  return sumSharers(lane, sums);
}

// `update` is its first output, how many it has, and where its two matrices are. `left` is the workgroup's first output.
fn lowRank(lane: i32, rows: vec4i, left: i32, update: vec4i) -> vec4f {
  if (update.y == 0 || left >= update.x + update.y || left + COLUMNS <= update.x) { return vec4f(); }
  for (var done = 0; done < args.rank; done += COLUMNS) {
    let r = done + lane / SHARERS;
    let sums = product(lane, rows, update.z + min(r, args.rank - 1) * args.inputs, true);
    if (lane % SHARERS == 0 && r < args.rank) { narrow[r] = sums; }
  }
  workgroupBarrier();
  let own = left + lane / SHARERS - update.x;
  var total = vec4f();
  if (own >= 0 && own < update.y) {
    for (var r = 0; r < args.rank; r++) { total += adapter[update.w + own * args.rank + r] * narrow[r]; }
  }
  return args.scale * total;
}

fn kernel(index: i32, lane: i32) {
  let tilesAcross = (args.count + COLUMNS - 1) / COLUMNS;
  let top = 4 * (index / tilesAcross);
  let rows = min(top + vec4i(0, 1, 2, 3), vec4i(args.rows - 1));
  let left = COLUMNS * (index % tilesAcross);
  let column = left + lane / SHARERS;

  var sums = product(lane, rows, min(column, args.count - 1) * args.inputs, false);
  sums += lowRank(lane, rows, args.first + left, vec4i(args.first0, args.count0, args.down0, args.up0));
  sums += lowRank(lane, rows, args.first + left, vec4i(args.first1, args.count1, args.down1, args.up1));
  sums += lowRank(lane, rows, args.first + left, vec4i(args.first2, args.count2, args.down2, args.up2));
  sums *= normFactor(lane, rows);

  let own = lane % SHARERS;
  if (column >= args.count || own >= min(4, args.rows - top)) { return; }
  var value = sums[own];
  if (args.hasBias != 0) { value += bias[args.first + column]; }
  let cell = (top + own) * args.outputs + args.first + column;
  if (args.accumulate != 0) { out[cell] += value; } else { out[cell] = value; }
}
