// A kernel that uses this file gets a workgroup per item, as kernel(item, lane), and all lanes must make each call.

const LANES_PER_ITEM = LANES;

var<workgroup> lanes: array<vec3f, LANES>;

// Combines the lanes' (sum, minimum, maximum).
fn reduce(lane: i32, own: vec3f) -> vec3f {
  lanes[lane] = own;
  workgroupBarrier();
  for (var half = LANES / 2; half > 0; half /= 2) {
    if (lane < half) {
      let low = lanes[lane];
      let high = lanes[lane + half];
      lanes[lane] = vec3f(low.x + high.x, min(low.y, high.y), max(low.z, high.z));
    }
    workgroupBarrier();
  }
  let combined = lanes[0];
  workgroupBarrier();
  return combined;
}

fn sumLanes(lane: i32, own: f32) -> f32 {
  return reduce(lane, vec3f(own)).x;
}

fn maxLanes(lane: i32, own: f32) -> f32 {
  return reduce(lane, vec3f(own)).z;
}

// Of the lanes before this one.
fn sumBefore(lane: i32, own: f32) -> f32 {
  lanes[lane].x = own;
  workgroupBarrier();
  var total = 0.0;
  for (var other = 0; other < lane; other++) { total += lanes[other].x; }
  workgroupBarrier();
  return total;
}

// Before a lane overwrites what the others have read.
fn finishReading() {
  storageBarrier();
}
