import type { RunCard, StoredExperiment } from '../../workers/run-store/database.ts';

/** A different label for each run, newest first as they come. Experiments name their runs alike, so theirs say whose they are. */
export function runLabels(
  runs: readonly Pick<RunCard, 'id' | 'name' | 'experiment'>[],
  experiments: readonly Pick<StoredExperiment, 'id' | 'name'>[],
): { id: string; label: string }[] {
  const taken = new Set<string>();
  const labelled = runs.toReversed().map(({ id, name, experiment }) => {
    const owner = experiments.find((one) => one.id === experiment);
    const plain = owner ? `${name}, in ${owner.name}` : name;
    let label = plain;
    for (let copy = 2; taken.has(label); copy++) label = `${plain} (${copy})`;
    taken.add(label);
    return { id, label };
  });
  return labelled.reverse();
}
