import { messageOf } from '../../core/errors.ts';
import { readFileText } from '../../core/parse.ts';
import { MAX_EPISODE_BYTES, readGroups } from '../../training/files/episode-lines.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import { readGroup, storedIterations } from '../../workers/run-store/groups.ts';
import { fetchRecording } from '../lessons/recordings.ts';
import { services } from '../state/services.ts';
import { storedRuns } from '../state/stored-runs.svelte.ts';
import { runs } from '../state/runs.svelte.ts';
import { Scope, type Origin } from './scope.svelte.ts';

interface Source extends Origin {
  key: string;
  unit: 'Iteration' | 'Group';
  numbers: number[];
  read(number: number): Promise<CreditedEpisode[] | undefined>;
}

export const RECORDED = 'recorded';
export const FILE = 'file';

async function recordedSource(): Promise<Source> {
  const { iteration, group } = (await fetchRecording('grpo')).sample!;
  return {
    key: RECORDED,
    title: 'A recorded GRPO run',
    unit: 'Iteration',
    numbers: [iteration],
    read: async () => group,
  };
}

/** A run that storage could not take still has its latest group on the dashboard. */
async function runSource(id: string): Promise<Source> {
  await storedRuns.refresh();
  const stored = storedRuns.find(id);
  const record = runs.find(id);
  if (!stored && !record) throw new Error('That run is not stored in this browser. Choose another.');
  const latest = record?.sample;
  const numbers = stored ? await storedIterations(id) : [];
  if (latest && !numbers.includes(latest.iteration)) numbers.push(latest.iteration);
  const title = stored?.name ?? record!.title;
  if (numbers.length === 0) {
    throw new Error(`${title} has played no episodes in this browser. Let it run for an iteration first.`);
  }
  return {
    key: id,
    title,
    runId: stored?.id,
    config: record?.config ?? (await services().runs.read(id)).config,
    unit: 'Iteration',
    numbers,
    read: async (number) => (number === latest?.iteration ? latest.group : readGroup(id, number)),
  };
}

/** Chooses the frozen group that the microscope and the editor share. */
class SampleGroups {
  readonly scope = new Scope();
  source = $state.raw<Source>();
  index = $state(0);
  file = $state.raw<Source>();
  fault = $state<string>();
  /** Only the latest choice may land. */
  #turn = 0;
  #lastSeen?: string;

  /** On entering a view: a run that has played since the last look takes the place of a recording, or of its older self. */
  async catchUp(): Promise<void> {
    const run = runs.selected;
    const { source } = this;
    const latest = run?.sample && `${run.card.id} ${run.sample.iteration}`;
    const isNew = latest !== undefined && latest !== this.#lastSeen;
    this.#lastSeen = latest;
    if (isNew && source?.key === run!.card.id) return this.choose(source.key, source.numbers[this.index]);
    if (isNew && (this.#turn === 0 || source?.key === RECORDED)) return this.choose(run!.card.id);
    if (this.#turn === 0) return this.choose(RECORDED);
  }

  choose(key: string, number?: number): Promise<void> {
    return this.#show(
      async () => (key === FILE ? this.file! : key === RECORDED ? recordedSource() : runSource(key)),
      number,
    );
  }

  seek(index: number): Promise<void> {
    const { source } = this;
    this.index = index;
    return this.#show(async () => source!, source!.numbers[index]);
  }

  import(file: File): Promise<void> {
    return this.#show(async () => {
      const groups = readGroups(await readFileText(file, MAX_EPISODE_BYTES), file.name);
      const numbers = groups.map((_, i) => i + 1);
      return (this.file = {
        key: FILE,
        title: file.name,
        unit: 'Group',
        numbers,
        read: async (number) => groups[number - 1],
      });
    }, 1);
  }

  async #show(open: () => Promise<Source>, number?: number): Promise<void> {
    const turn = ++this.#turn;
    try {
      const source = await open();
      const index = source.numbers.includes(number!) ? source.numbers.indexOf(number!) : source.numbers.length - 1;
      const group = await source.read(source.numbers[index]);
      if (turn !== this.#turn) return;
      if (!group) throw new Error('That run has been deleted. Choose another.');
      this.source = source;
      this.index = index;
      this.fault = undefined;
      this.scope.origin = source;
      this.scope.group = group;
    } catch (error) {
      if (turn === this.#turn) this.fault = messageOf(error);
    }
  }
}

export const sampleGroups = new SampleGroups();
