/** A kitchen's floor plan and its menu. */
import { range } from '../../core/arrays.ts';

export type Ingredient = 'onion' | 'tomato';

interface Order {
  ingredients: Ingredient[];
  points: number;
}

interface Menu {
  orders: Order[];
  cookingTicks(ingredients: readonly Ingredient[]): number;
  /** The rule of 2019. Today's is that a player starts the pot. */
  startsWhenFull: boolean;
}

/** The five kitchens of Carroll et al. (arXiv 1910.05789), whose results are comparable only on these very plans. */
export const LAYOUTS = {
  cramped_room: ['XXPXX', 'O  2O', 'X1  X', 'XDXSX'],
  asymmetric_advantages: ['XXXXXXXXX', 'O XSXOX S', 'X   P 1 X', 'X2  P   X', 'XXXDXDXXX'],
  coordination_ring: ['XXXPX', 'X 1 P', 'D2X X', 'O   X', 'XOSXX'],
  forced_coordination: ['XXXPX', 'O X1P', 'O2X X', 'D X X', 'XXXSX'],
  counter_circuit: ['XXXPPXXX', 'X  2   X', 'D XXXX S', 'X  1   X', 'XXXOOXXX'],
};

export const DIRECTIONS = ['north', 'south', 'east', 'west'] as const;
export type Direction = (typeof DIRECTIONS)[number];

export const POT_SIZE = 3;

const TILES = { X: 'counter', P: 'pot', O: 'onion', T: 'tomato', D: 'dish', S: 'hatch' } as const;
export type Tile = (typeof TILES)[keyof typeof TILES] | 'floor';

/** Cells are numbered row by row. The border has no floor. */
export class Kitchen {
  readonly width: number;
  readonly tiles: Tile[];
  readonly starts: number[];

  constructor(
    readonly rows: readonly string[],
    readonly menu: Menu,
  ) {
    const plan = rows.join('');
    this.width = rows[0].length;
    this.tiles = [...plan].map((mark) => TILES[mark as keyof typeof TILES] ?? 'floor');
    this.starts = [plan.indexOf('1'), plan.indexOf('2')];
  }

  cellsOf(tile: Tile): number[] {
    return range(this.tiles.length).filter((cell) => this.tiles[cell] === tile);
  }

  /** x to the right, and y down. */
  placeOf(cell: number): [x: number, y: number] {
    return [cell % this.width, Math.floor(cell / this.width)];
  }

  beside(cell: number, direction: Direction): number {
    return cell + { north: -this.width, south: this.width, east: 1, west: -1 }[direction];
  }

  /** The floor that can be walked to. */
  regionOf(start: number): number[] {
    const region = new Set([start]);
    for (const cell of region) {
      for (const next of DIRECTIONS.map((direction) => this.beside(cell, direction))) {
        if (this.tiles[next] === 'floor') region.add(next);
      }
    }
    return [...region];
  }
}
