// Takes the place of reduce.wgsl where one thread does a whole item.

const LANES_PER_ITEM = 1;

fn sumLanes(lane: i32, own: f32) -> f32 { return own; }

fn maxLanes(lane: i32, own: f32) -> f32 { return own; }

fn sumBefore(lane: i32, own: f32) -> f32 { return 0.0; }

fn finishReading() {}
