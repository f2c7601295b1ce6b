export const ROW_NAMES = ['matmul', 'train-tiny', 'train-lora', 'rollout', 'advantages', 'preset'] as const;
export type RowName = (typeof ROW_NAMES)[number];

/** Higher is better. */
export interface Row {
  name: RowName;
  unit: string;
  ours: number;
  peers: Record<string, number>;
}

export function rowCells({ name, unit, ours, peers }: Row): string[] {
  const others = Object.entries(peers).map(
    ([peer, figure]) => `${peer} ${figure.toLocaleString('en')} (ours is ${(ours / figure).toFixed(2)} ×)`,
  );
  return [name, unit, ours.toLocaleString('en'), others.join('; ') || '–'];
}

export const ROW_HEADER = ['Row', 'Unit', 'Gymlet', 'Peers'];
