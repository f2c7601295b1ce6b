import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import { readFileText } from '../../core/parse.ts';
import { presetConfig } from '../../training/config/presets.ts';
import { MAX_EPISODE_BYTES, readGroups } from '../../training/files/episode-lines.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import { readGroup, storedIterations } from '../../workers/run-store/groups.ts';
import { fetchRecording } from '../lessons/recordings.ts';
import { Kept, KeptLarge } from '../state/kept.svelte.ts';
import { runs } from '../state/runs.svelte.ts';
import { storedRuns } from '../state/stored-runs.svelte.ts';
import { Scope, type Origin } from './scope.svelte.ts';

interface Source extends Origin {
  key: string;
  unit: 'Iteration' | 'Group';
  numbers: number[];
  read(number: number): Promise<CreditedEpisode[] | undefined>;
}

export const RECORDED = 'recorded';
export const FILE = 'file';

const fileSchema = z.object({ name: z.string(), text: z.string() });
type EpisodeFile = z.infer<typeof fileSchema>;

/** `number` is there if the person chose it. `followed` is the selected run at that time. */
const choiceSchema = z.object({ key: z.string(), number: z.number().optional(), followed: z.string().optional() });

async function recordedSource(): Promise<Source> {
  const { iteration, group } = (await fetchRecording('grpo')).sample!;
  return {
    key: RECORDED,
    title: 'A recorded GRPO run',
    config: presetConfig('alfworld-quick', 'grpo'),
    unit: 'Iteration',
    numbers: [iteration],
    read: async () => group,
  };
}

function fileSource({ name, text }: EpisodeFile): Source {
  const groups = readGroups(text, name);
  const numbers = groups.map((_, i) => i + 1);
  return { key: FILE, title: name, unit: 'Group', numbers, read: async (number) => groups[number - 1] };
}

/** A run that storage could not take still has its latest group in memory. */
async function runSource(id: string): Promise<Source> {
  await storedRuns.refresh();
  const stored = storedRuns.find(id);
  if (!stored && !runs.find(id)) throw new Error('That run is not stored in this browser. Choose another.');
  const { sample: latest, title, config } = await runs.load(id);
  const numbers = stored ? await storedIterations(id) : [];
  if (latest && !numbers.includes(latest.iteration)) numbers.push(latest.iteration);
  if (numbers.length === 0) {
    throw new Error(`${title} has played no episodes in this browser. Let it run for an iteration first.`);
  }
  return {
    key: id,
    title,
    runId: stored?.id,
    config,
    unit: 'Iteration',
    numbers,
    read: async (number) => (number === latest?.iteration ? latest.group : readGroup(id, number)),
  };
}

const isRun = (key: string): boolean => key !== FILE && key !== RECORDED;

/** Chooses the frozen group that the microscope and the editor share. */
class SampleGroups {
  readonly scope = Object.assign(new Scope(), { opensOnTellingStep: true });
  source = $state.raw<Source>();
  index = $state(0);
  fault = $state<string>();
  /** The selected run, once it has episodes. */
  readonly followed = $derived(runs.selected?.sample && runs.selected.id);
  readonly #file = new KeptLarge<EpisodeFile | null>('microscope file', fileSchema.nullable(), null);
  readonly #choice = new Kept('microscope group', choiceSchema, { key: RECORDED }, { perTab: true });
  /** Only the latest choice may land. */
  #turn = 0;
  #opening: Promise<unknown> = Promise.all([runs.restored, this.#file.loaded]);
  #shownNumber?: number;

  get fileName(): string | undefined {
    return this.#file.current?.name;
  }

  /** Turns to a run that has been selected since the last look. Otherwise the person's choice stands, after a reload too. */
  async catchUp(): Promise<void> {
    for (let awaited; awaited !== this.#opening;) await (awaited = this.#opening);
    const { followed, source } = this;
    const choice = this.#choice.current;
    if (followed && followed !== choice.followed) {
      if (source) this.fault = undefined;
      return this.#show(() => runSource(followed));
    }
    const isGone = isRun(choice.key) ? choice.key !== runs.selected?.id : choice.key === FILE && !this.fileName;
    if (isGone) return this.#show(recordedSource);
    const isBehind = isRun(choice.key) && source?.numbers.at(-1) !== runs.selected?.sample?.iteration;
    if (!source || isBehind) return this.#show(() => this.#open(choice.key), choice.number);
  }

  /** A run that is chosen here becomes the selected one. */
  choose(key: string, number?: number): Promise<void> {
    this.fault = undefined;
    return this.#show(() => this.#open(key), number);
  }

  seek(index: number): Promise<void> {
    const { source } = this;
    this.fault = undefined;
    this.index = index;
    return this.#show(async () => source!, source!.numbers[index]);
  }

  import(file: File): Promise<void> {
    this.fault = undefined;
    return this.#show(async () => {
      const read = { name: file.name, text: await readFileText(file, MAX_EPISODE_BYTES) };
      const source = fileSource(read);
      this.#file.current = read;
      return source;
    });
  }

  async #open(key: string): Promise<Source> {
    return key === FILE ? fileSource(this.#file.current!) : key === RECORDED ? recordedSource() : runSource(key);
  }

  #show(open: () => Promise<Source>, number?: number): Promise<void> {
    const turn = ++this.#turn;
    const isLatest = (): boolean => turn === this.#turn;
    return (this.#opening = this.#land(open, isLatest, number).catch((error: unknown) => {
      if (isLatest()) this.fault = messageOf(error);
    }));
  }

  /** With no number, a file opens on its first group and a run on its last. */
  async #land(open: () => Promise<Source>, isLatest: () => boolean, asked?: number): Promise<void> {
    await Promise.all([runs.restored, this.#file.loaded]);
    const source = await open();
    const { key, numbers } = source;
    const number = numbers.includes(asked!) ? asked! : numbers.at(key === FILE ? 0 : -1)!;
    const group = await source.read(number);
    if (!isLatest()) return;
    if (!group) throw new Error('That run has been deleted. Choose another.');
    const isOnScreen = isRun(key) && key === this.source?.key && number === this.#shownNumber;
    this.source = source;
    this.index = numbers.indexOf(number);
    this.#shownNumber = number;
    this.scope.origin = source;
    if (!isOnScreen) this.scope.group = group;
    if (isRun(key) && key !== runs.selected?.id) await runs.select(key);
    this.#choice.current = { key, number: number === asked ? asked : undefined, followed: this.followed };
  }
}

export const sampleGroups = new SampleGroups();
