// A workgroup of SIDE × SIDE threads computes a square of outputs. It stages DEPTH steps of a and of b in workgroup
// memory at a time, and each thread keeps QUADS × QUADS blocks of 4 × 4 sums in registers.
// Past an edge it reads the last row or column again and stores nothing.

const ACROSS = SIDE * QUADS;
const TILE = 4 * ACROSS;
// One spare vector a row keeps a column's stores in different banks.
const PITCH = ACROSS + 1;

var<workgroup> stagedA: array<vec4f, DEPTH * PITCH>;
var<workgroup> stagedB: array<vec4f, DEPTH * PITCH>;

// The step and the four rows that a thread stages. Neighbouring threads read neighbouring numbers.
fn stagingPlace(index: i32, strideK: i32) -> vec2i {
  return select(vec2i(index / ACROSS, index % ACROSS), vec2i(index % DEPTH, index / DEPTH), strideK == 1);
}

fn stage(lane: i32, top: i32, left: i32, done: i32, end: i32) {
  for (var index = lane; index < DEPTH * ACROSS; index += LANES) {
    let inA = stagingPlace(index, args.aStrideK);
    let rows = min(top + 4 * inA.y + vec4i(0, 1, 2, 3), vec4i(args.m - 1));
    let i = args.aOffset + rows * args.aStrideM + min(done + inA.x, end - 1) * args.aStrideK;
    stagedA[inA.x * PITCH + inA.y] = select(vec4f(), vec4f(a[i.x], a[i.y], a[i.z], a[i.w]), done + inA.x < end);

    let inB = stagingPlace(index, args.bStrideK);
    let columns = min(left + 4 * inB.y + vec4i(0, 1, 2, 3), vec4i(args.n - 1));
    let j = columns * args.bStrideN + min(done + inB.x, end - 1) * args.bStrideK;
    let values = vec4f(storedAt(j.x), storedAt(j.y), storedAt(j.z), storedAt(j.w));
    stagedB[inB.x * PITCH + inB.y] = select(vec4f(), values, done + inB.x < end);
  }
}

fn outer(down: vec4f, across: vec4f) -> mat4x4f {
  return mat4x4f(down.x * across, down.y * across, down.z * across, down.w * across);
}

fn storeBlock(slab: i32, row: i32, column: i32, sums: mat4x4f) {
  storeRow(slab, row, column, sums[0]);
  storeRow(slab, row + 1, column, sums[1]);
  storeRow(slab, row + 2, column, sums[2]);
  storeRow(slab, row + 3, column, sums[3]);
}

fn kernel(index: i32, lane: i32) {
  let tilesAcross = (args.n + TILE - 1) / TILE;
  let tiles = tilesAcross * ((args.m + TILE - 1) / TILE);
  // A long sum is cut into slabs, which `addSlabs` adds up.
  let slab = index / tiles;
  let start = slab * args.slabDepth;
  if (start >= args.k) { return; }
  let end = min(args.k, start + args.slabDepth);
  let top = (index % tiles) / tilesAcross * TILE;
  let left = index % tilesAcross * TILE;
  let y = lane / SIDE;
  let x = lane % SIDE;

  var upperLeft = mat4x4f();
  var upperRight = mat4x4f();
  var lowerLeft = mat4x4f();
  var lowerRight = mat4x4f();
  for (var done = start; done < end; done += DEPTH) {
    stage(lane, top, left, done, end);
    workgroupBarrier();
    for (var step = 0; step < DEPTH * PITCH; step += PITCH) {
      let upper = stagedA[step + y];
      let first = stagedB[step + x];
      upperLeft += outer(upper, first);
      if (QUADS == 2) {
        let lower = stagedA[step + y + SIDE];
        let second = stagedB[step + x + SIDE];
        upperRight += outer(upper, second);
        lowerLeft += outer(lower, first);
        lowerRight += outer(lower, second);
      }
    }
    workgroupBarrier();
  }
  let row = top + 4 * y;
  let column = left + 4 * x;
  storeBlock(slab, row, column, upperLeft);
  if (QUADS == 2) {
    storeBlock(slab, row, column + 4 * SIDE, upperRight);
    storeBlock(slab, row + 4 * SIDE, column, lowerLeft);
    storeBlock(slab, row + 4 * SIDE, column + 4 * SIDE, lowerRight);
  }
}
