// A workgroup serves one head of four queries, or of four keys, which lie in the components of a vector. It goes through
// the other side LANES items at a time. First each lane takes an item, and then each takes a dimension. Where a head has
// fewer dimensions than there are lanes, groups of lanes divide the items among them.

const DIMENSIONS = min(LANES, HEAD_SIZE);
const GROUPS = LANES / DIMENSIONS;
const PER_LANE = (HEAD_SIZE + DIMENSIONS - 1) / DIMENSIONS;

var<workgroup> byLane: array<vec4f, LANES>;
// Where each lane's item starts.
var<workgroup> itemStarts: array<i32, LANES>;

// Past the end of a block, its last query repeats.
fn queriesOf(block: i32) -> vec4i {
  let place = args.blocksAt + 2 * block;
  return tables[place] + min(vec4i(0, 1, 2, 3), vec4i(tables[place + 1] - 1));
}

fn keyCounts(queries: vec4i) -> vec4i {
  return vec4i(keyCount(queries.x), keyCount(queries.y), keyCount(queries.z), keyCount(queries.w));
}

fn queryStarts(queries: vec4i, head: i32) -> vec4i {
  return vec4i(queryStart(queries.x, head), queryStart(queries.y, head), queryStart(queries.z, head), queryStart(queries.w, head));
}

fn qkvAt(i: vec4i) -> vec4f {
  return vec4f(qkv[i.x], qkv[i.y], qkv[i.z], qkv[i.w]);
}

// Lanes that are left over have no items.
fn firstItem(lane: i32) -> i32 {
  return select(LANES, lane / DIMENSIONS, lane < GROUPS * DIMENSIONS);
}

// Past the end of a head, its last dimension repeats.
fn dimensionOf(lane: i32, part: i32) -> i32 {
  return min(lane % DIMENSIONS + part * DIMENSIONS, HEAD_SIZE - 1);
}

fn ownsDimension(lane: i32, part: i32) -> bool {
  return lane < DIMENSIONS && lane + part * DIMENSIONS < HEAD_SIZE;
}

// Over the lanes that have this one's dimension. All lanes must make the call.
fn sumGroups(lane: i32, own: vec4f) -> vec4f {
  if (GROUPS == 1) { return own; }
  byLane[lane] = own;
  workgroupBarrier();
  var total = vec4f();
  for (var group = 0; group < GROUPS; group++) { total += byLane[group * DIMENSIONS + lane % DIMENSIONS]; }
  workgroupBarrier();
  return total;
}
