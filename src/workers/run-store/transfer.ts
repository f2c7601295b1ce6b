/** Runs into and out of browser storage, with what only the page knows of them: names, episodes and experiments. */
import { z } from 'zod';
import { sum } from '../../core/arrays.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { checkFormat, decodeText, parseJson, validate } from '../../core/parse.ts';
import { joinBytes } from '../../core/streams.ts';
import type { Config } from '../../training/config/config.ts';
import { bytesOf, isZip, packRun, portable, unpackRun, zippedRunFiles } from '../../training/files/run-archive.ts';
import { loadRun, type SavedRun } from '../../training/files/saved-run.ts';
import { MAX_SAVED_BYTES, zipLibrary, type ReadFile } from '../../core/zip.ts';
import { BrowserStore } from './browser-store.ts';
import { newId, type RunCard, type StoredExperiment } from './database.ts';
import { listExperiments, listRuns, saveExperiment } from './entries.ts';
import { packedGroups, readReviews, writePackedGroups, writeReviews } from './groups.ts';
import { lastAndBestOf, type RunHandle } from './run-reader.ts';

const FORMAT = 1;
const PAGE_FILE = 'page.json';
/** Each iteration's gzipped group, one after another. The page file has their lengths. */
const GROUPS_FILE = 'groups.gz';
/** Of an archive of all runs, whose other files are runs' zips. */
const INDEX_FILE = 'runs.json';
const MAX_GROUP_BYTES = 2 ** 28;

const text = z.string().max(10_000);

const reviewSchema = z.object({
  task: z.string(),
  past: z.array(z.object({ action: z.string(), observation: z.string() })),
  attempts: z.array(
    z.object({
      action: z.string(),
      futures: z.array(z.object({ won: z.boolean(), ending: z.string(), story: z.string() })),
      critique: z.object({ text: z.string(), grade: z.number() }),
    }),
  ),
  refined: z.string(),
});

const pageSchema = z.object({
  name: text,
  detail: text,
  preset: text.optional(),
  groups: z.array(z.tuple([z.int().min(0), z.int().min(0)])),
  reviews: z.object({ iteration: z.int(), rows: z.array(reviewSchema) }).optional(),
});

const membersSchema = z.array(z.object({ file: text, label: text }));
const indexSchema = z.object({
  runs: z.array(z.object({ file: text, experiment: z.int().min(0).optional() })),
  experiments: z.array(
    z.object({
      name: text,
      runs: membersSchema,
      tuning: z.object({ path: text, trials: membersSchema, isDone: z.boolean() }).optional(),
      addedSeeds: z.array(z.int()).optional(),
    }),
  ),
});

const encoded = (value: object): Uint8Array => new TextEncoder().encode(JSON.stringify({ format: FORMAT, ...value }));

function decoded<T>(schema: z.ZodType<T>, bytes: Uint8Array, source: string): T {
  const json = parseJson(decodeText(bytes, source), source);
  checkFormat(json, FORMAT, source);
  return validate(schema, json, source);
}

/** Its checkpoints come along even when storage does not work. Of very many groups, the latest do. */
export async function exportRun(run: RunHandle, card: Pick<RunCard, 'name' | 'detail' | 'preset'>): Promise<Blob> {
  const [last, best] = await lastAndBestOf(run);
  const groups = await packedGroups(run.id, MAX_GROUP_BYTES).catch(() => []);
  const reviews = await readReviews(run.id).catch(() => undefined);
  const { name, detail, preset } = card;
  const lengths = groups.map(([iteration, { length }]) => [iteration, length]);
  return packRun(last, best, {
    [PAGE_FILE]: encoded({ name, detail, preset, groups: lengths, reviews }),
    [GROUPS_FILE]: joinBytes(groups.map(([, bytes]) => bytes)),
  });
}

export async function exportAll(): Promise<Blob> {
  const stored = (await listRuns()).reverse();
  if (sum(stored.flatMap(({ bytes }) => Object.values(bytes))) > MAX_SAVED_BYTES / 2) {
    throw new InputError('These runs are too large for one file. Export the largest by themselves, and delete them.');
  }
  const files = new Map(
    stored.map(({ id, name }, i) => [id, `${i + 1} ${name.replace(/[^\w .,=-]+/g, '').slice(0, 80)}.zip`]),
  );
  const experiments = await listExperiments();
  const listed = (members: StoredExperiment['runs']): z.infer<typeof membersSchema> =>
    members.flatMap(({ id, label }) => (files.has(id) ? { file: files.get(id)!, label } : []));
  const index = {
    runs: stored.map(({ id, experiment }) => {
      const place = experiments.findIndex((some) => some.id === experiment);
      return { file: files.get(id), experiment: place < 0 ? undefined : place };
    }),
    experiments: experiments.map(({ name, runs, tuning, addedSeeds }) => ({
      name,
      runs: listed(runs),
      tuning: tuning && { ...tuning, trials: listed(tuning.trials) },
      addedSeeds,
    })),
  };
  const { BlobReader, BlobWriter, Uint8ArrayReader, ZipWriter } = await zipLibrary();
  const zip = new ZipWriter(new BlobWriter('application/zip'), { level: 0, useWebWorkers: false });
  await zip.add(INDEX_FILE, new Uint8ArrayReader(encoded(index)));
  for (const run of stored) await zip.add(files.get(run.id)!, new BlobReader(await exportRun(run, run)));
  return zip.close();
}

interface Imported {
  id: string;
  config: Config;
}

/** As a new run, whose code nobody has agreed to yet. `name` is for one that brings none. */
async function keep(name: string, { best, ...last }: SavedRun, read: ReadFile, experiment?: string): Promise<Imported> {
  const { algorithm, seed } = last.config;
  const pageBytes = await read(PAGE_FILE);
  const { groups, reviews, ...naming }: z.infer<typeof pageSchema> = pageBytes
    ? decoded(pageSchema, pageBytes, `${PAGE_FILE} of ${name}`)
    : { name, detail: `imported, ${algorithm.name}, seed ${seed}`, groups: [] };
  const packed = (await read(GROUPS_FILE)) ?? new Uint8Array();
  // The program may have trained the run further and left these files, or a person may have removed one.
  const lengths = sum(groups.map(([, length]) => length)) === packed.length ? groups : [];

  const id = newId();
  // The page knows a model's folder by its name alone.
  const store = new BrowserStore({ id, ...naming, experiment, trusted: false }, undefined, best && portable(best));
  store.groupBytes = sum(lengths.map(([, length]) => length));
  await store.save(portable(last), { state: 'stopped' });
  let end = 0;
  await writePackedGroups(
    id,
    lengths.map(([iteration, length]) => [iteration, packed.slice(end, (end += length))]),
  );
  if (reviews) await writeReviews(id, reviews);
  return { id, config: portable(last).config };
}

async function importOne(file: Blob, source: string, experiment?: string): Promise<Imported> {
  const name = source.replace(/\.(zip|safetensors)$/i, '');
  if (!(await isZip(file, source))) return keep(name, await unpackRun(file, source), async () => undefined);
  const read = await zippedRunFiles(file, source);
  return keep(name, await loadRun(read, (inner) => `${inner} in ${source}`), read, experiment);
}

/** Resolves to false for a file that `exportAll` did not write. One damaged run does not keep the others out. */
async function importAll(file: File): Promise<boolean> {
  const { BlobReader, BlobWriter, ZipReader } = await zipLibrary();
  const listed = new ZipReader(new BlobReader(file), { useWebWorkers: false }).getEntriesGenerator();
  const { value: first } = await listed.next().catch(() => ({ value: undefined }));
  if (typeof first !== 'object' || first.filename !== INDEX_FILE) return false;
  const entries = new Map([[INDEX_FILE, first]]);
  for await (const entry of listed) entries.set(entry.filename, entry);
  let unpacked = 0;
  async function blobOf(name: string): Promise<Blob> {
    const entry = entries.get(name);
    unpacked += entry?.uncompressedSize ?? 0;
    // Nothing in such an archive is compressed.
    if (!entry || entry.directory || unpacked > file.size) {
      throw new InputError(`${name} in ${file.name} is missing or changed. Export the runs again.`);
    }
    return entry.getData(new BlobWriter(), { checkSignature: true });
  }

  const source = `${INDEX_FILE} in ${file.name}`;
  const index = decoded(indexSchema, await bytesOf(await blobOf(INDEX_FILE), source), source);
  const experimentIds = index.experiments.map(newId);
  const imported = new Map<string, Imported>();
  const faults: string[] = [];
  for (const { file: name, experiment = -1 } of index.runs) {
    await blobOf(name)
      .then(async (zip) => imported.set(name, await importOne(zip, name, experimentIds[experiment])))
      .catch((error: unknown) => faults.push(`${name}: ${messageOf(error)}`));
  }
  const present = (members: z.infer<typeof membersSchema>): StoredExperiment['runs'] =>
    members.flatMap(({ file: own, label }) => (imported.has(own) ? { ...imported.get(own)!, label } : []));
  for (const [i, { name, runs, tuning, addedSeeds }] of index.experiments.entries()) {
    if (present(runs).length === 0) continue;
    await saveExperiment({
      id: experimentIds[i],
      name,
      created: Date.now(),
      // A planned experiment's code runs without a question.
      planned: false,
      runs: present(runs),
      tuning: tuning && { ...tuning, trials: present(tuning.trials) },
      addedSeeds,
    });
  }
  if (faults.length > 0) {
    throw new InputError(`${faults.length} of ${index.runs.length} runs were left out. ${faults[0]}`);
  }
  return true;
}

/** One run's zip or checkpoint, or an archive of all runs. */
export async function importFile(file: File): Promise<void> {
  if (!((await isZip(file, file.name)) && (await importAll(file)))) await importOne(file, file.name);
}

/** `files` are those of one run's folder. */
export async function importFolder(name: string, files: File[]): Promise<void> {
  const pathOf = (wanted: string): string => `${wanted} of ${name}`;
  async function read(wanted: string): Promise<Uint8Array | undefined> {
    const file = files.find((candidate) => candidate.name === wanted);
    return file && bytesOf(file, pathOf(wanted));
  }
  await keep(name, await loadRun(read, pathOf), read);
}
