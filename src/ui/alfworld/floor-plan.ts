/** Games have no geometry, so the picture stands the receptacles along the walls in the order they are listed. */
import { range } from '../../core/arrays.ts';

/** Large rooms share one shape, so that the page does not jump from one to the next. */
const SMALL_FLOOR = { width: 560, height: 240 };
const LARGE_FLOOR = { width: 560, height: 340 };
const MOST_IN_SMALL = 12;
/** The least that holds an outline and a name. */
const CELL = { width: 88, height: 62 };

export interface Point {
  x: number;
  y: number;
}

interface FloorPlan {
  tile: { width: number; height: number };
  floor: { width: number; height: number };
  /** Each receptacle's centre, and where the agent stands to use it. */
  spots: (Point & { stand: Point })[];
}

export function floorPlan(count: number): FloorPlan {
  const isSmall = count <= MOST_IN_SMALL;
  const rows = isSmall ? 3 : Math.max(4, Math.ceil(count / 4));
  const columns = Math.max(4, Math.ceil(count / 2) - rows + 2);
  const scale = Math.max(1, (columns * CELL.width) / LARGE_FLOOR.width, (rows * CELL.height) / LARGE_FLOOR.height);
  const floor = isSmall ? SMALL_FLOOR : { width: scale * LARGE_FLOOR.width, height: scale * LARGE_FLOOR.height };
  const width = floor.width / columns;
  const height = floor.height / rows;
  const walls = [
    ...range(columns).map((column) => [column, 0]),
    ...range(rows - 2).map((row) => [columns - 1, row + 1]),
    ...range(columns).map((column) => [columns - 1 - column, rows - 1]),
    ...range(rows - 2).map((row) => [0, rows - 2 - row]),
  ];
  const inside = (value: number, margin: number, whole: number): number =>
    Math.min(Math.max(value, margin), whole - margin);
  const spots = range(count).map((i) => {
    const [column, row] = walls[Math.floor((i * walls.length) / count)];
    const x = (column + 0.5) * width;
    const y = (row + 0.5) * height;
    return { x, y, stand: { x: inside(x, width + 12, floor.width), y: inside(y, height + 12, floor.height) } };
  });
  return { tile: { width: width - 8, height: height - 8 }, floor, spots };
}

/** Outlines on a 24 × 24 grid, by the types that look alike. */
const OUTLINES = {
  'cabinet safe': 'M4 3h16v18H4zM12 3v18M9.5 11v3M14.5 11v3',
  'drawer dresser': 'M3 5h18v14H3zM3 12h18M10 8.5h4M10 15.5h4',
  fridge: 'M6 2h12v20H6zM6 9h12M9 5v1.5M9 12v3',
  'microwave toaster': 'M2 6h20v13H2zM5 9h10v7H5zM18.5 10v.5M18.5 14v.5',
  'sinkbasin bathtubbasin': 'M3 13h18c0 5-3 7-9 7s-9-2-9-7zM12 13V6c0-3 5-3 5 0v1',
  'sofa armchair ottoman': 'M5 11V6h14v5M2 11h4v4h12v-4h4v8H2z',
  bed: 'M2 5v15M2 16h20v4M22 16v-5H10v5M4.5 13h3',
  shelf: 'M4 2v20M20 2v20M4 10h16M4 18h16M8 10V5M11 10V6M16 18v-4',
  'garbagecan laundryhamper': 'M4 7h16M6 7l1 14h10l1-14M9 7V4h6v3M10 11v6M14 11v6',
  stoveburner: 'M4 12a8 8 0 1 0 16 0a8 8 0 1 0-16 0M9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0',
  coffeemachine: 'M5 21V3h14v5H10v13M3 21h17M13 14h5v4h-5z',
  toilet: 'M5 3h5v9H5zM5 12h15c0 3-2 5-5 5v4H8v-4c-2-1-3-3-3-5z',
  'towelholder handtowelholder toiletpaperhanger': 'M2 6h20M7 6v14h10V6M7 16h10',
};
const TABLE = 'M2 8h20v3H2zM5 11v9M19 11v9';

export function outlineOf(type: string): string {
  return Object.entries(OUTLINES).find(([types]) => types.split(' ').includes(type))?.[1] ?? TABLE;
}
