// A workgroup takes four rows, which lie in the components of a vector, and each lane some outputs of every product. Past
// the last row it reads that one again and stores nothing.

var<workgroup> residual: array<vec4f, MAX_WIDTH>;
// What the next product reads: the attention's output, or a norm's.
var<workgroup> inputs: array<vec4f, MAX_WIDTH>;
var<workgroup> gated: array<vec4f, MAX_HIDDEN>;

fn timesInputs(matrix: i32, column: i32) -> vec4f {
  var sums = vec4f();
  for (var i = 0; i < args.width; i++) { sums += weights[matrix + column * args.width + i] * inputs[i]; }
  return sums;
}

fn normalise(lane: i32, weightAt: i32) {
  workgroupBarrier();
  var squares = vec4f();
  for (var i = 0; i < args.width; i++) { squares += residual[i] * residual[i]; }
  let factor = inverseSqrt(squares / f32(args.width) + args.epsilon);
  for (var i = lane; i < args.width; i += LANES) { inputs[i] = residual[i] * factor * weights[weightAt + i]; }
  workgroupBarrier();
}

fn indicesAt(rows: vec4i) -> vec4i {
  return vec4i(indices[rows.x], indices[rows.y], indices[rows.z], indices[rows.w]);
}

fn embed(lane: i32, rows: vec4i) {
  for (var i = lane; i < args.width; i += LANES) {
    let e = args.embeddingAt + indicesAt(rows) * args.width + i;
    residual[i] = vec4f(weights[e.x], weights[e.y], weights[e.z], weights[e.w]);
  }
}

fn finishLayer(lane: i32, rows: vec4i) {
  var sources = rows;
  if (args.isLast != 0) { sources = indicesAt(rows); }
  for (var i = lane; i < args.width; i += LANES) {
    let a = rows * args.width + i;
    inputs[i] = vec4f(attended[a.x], attended[a.y], attended[a.z], attended[a.w]);
  }
  workgroupBarrier();
  for (var i = lane; i < args.width; i += LANES) {
    let s = sources * args.width + i;
    residual[i] = vec4f(x[s.x], x[s.y], x[s.z], x[s.w]) + timesInputs(args.attentionOutAt, i);
  }
  normalise(lane, args.mlpNormAt);
  for (var i = lane; i < args.hidden; i += LANES) {
    let gate = timesInputs(args.gateUpAt, i);
    let open = vec4f(sigmoid(gate.x), sigmoid(gate.y), sigmoid(gate.z), sigmoid(gate.w));
    gated[i] = gate * open * timesInputs(args.gateUpAt, args.hidden + i);
  }
  workgroupBarrier();
  for (var i = lane; i < args.width; i += LANES) {
    var sums = vec4f();
    for (var j = 0; j < args.hidden; j++) { sums += weights[args.downAt + i * args.hidden + j] * gated[j]; }
    residual[i] += sums;
  }
}

fn kernel(index: i32, lane: i32) {
  let top = 4 * index;
  let count = min(4, args.rows - top);
  let rows = min(top + vec4i(0, 1, 2, 3), vec4i(args.rows - 1));
  if (args.isFirst != 0) { embed(lane, rows); } else { finishLayer(lane, rows); }
  normalise(lane, args.nextNormAt);

  if (args.isLast != 0) {
    for (var i = lane; i < args.outputs; i += LANES) {
      let logits = timesInputs(args.nextAt, i);
      for (var r = 0; r < count; r++) { out[(top + r) * args.outputs + i] = logits[r]; }
    }
    return;
  }
  for (var i = lane; i < args.width; i += LANES) {
    let values = residual[i];
    for (var r = 0; r < count; r++) { x[(top + r) * args.width + i] = values[r]; }
  }
  for (var i = lane; i < args.outputs / 2; i += LANES) {
    let column = i / HALF * HEAD_SIZE + i % HALF;
    let low = timesInputs(args.nextAt, column);
    let high = timesInputs(args.nextAt, column + HALF);
    for (var r = 0; r < count; r++) {
      let pair = rotateAndCache(vec2f(low[r], high[r]), top + r, i / HALF, i % HALF);
      out[(top + r) * args.outputs + column] = pair.x;
      out[(top + r) * args.outputs + column + HALF] = pair.y;
    }
  }
}
