/** From a branch or a tag to the commit that it stands for now, so that all of a model's files come from one commit. */
import { causeOf } from '../../core/errors.ts';
import { isRecord } from '../../core/parse.ts';
import { askHub, hubRefusal, keepTrying, tryBriefly, type Hub } from './hub-requests.ts';
import { folderOf, holdsModel, isCommit, readCommits, rememberCommit, splitId } from './model-cache.ts';

/** A repository without one of these is no model at all. */
export const DEFINING_FILES = ['config.json', 'adapter_config.json'];

export interface Revision {
  /** It ends in a commit, unless the hub names none, or the copy in the cache is from before commits were kept. */
  id: string;
  /** Whether the cache is taken at its word, and the hub is asked only for what it lacks. */
  trustsCache: boolean;
}

/** Undefined from a mirror that names no commits. */
async function askForCommit(hub: Hub, id: string, signal: AbortSignal): Promise<string | undefined> {
  const { repository, revision = 'main' } = splitId(id);
  let status = 404;
  for (const file of DEFINING_FILES) {
    const response = await askHub(hub, `${repository}/resolve/${revision}/${file}`, { method: 'HEAD', signal });
    const commit = response.headers.get('x-repo-commit') ?? '';
    if (response.ok && isCommit(commit)) return commit;
    status = response.status;
    if (status !== 404) break;
  }
  if (status >= 400) throw hubRefusal(DEFINING_FILES[0], id, status);
  // A redirect to another host loses the header.
  const response = await askHub(hub, `api/models/${repository}/revision/${revision}`, { signal });
  const described: unknown = await response.json().catch(() => undefined);
  return isRecord(described) && typeof described.sha === 'string' && isCommit(described.sha)
    ? described.sha
    : undefined;
}

/** The newest copy with all its weights, or else the newest of any kind. */
async function downloadedCopy({ storage }: Hub, id: string): Promise<string | undefined> {
  const { repository } = splitId(id);
  const copies = [...(await readCommits(storage, id)).map((commit) => `${repository}@${commit}`), id];
  for (const copy of copies) if (await holdsModel(storage, folderOf(copy))) return copy;
  for (const copy of copies) if (await storage.open(folderOf(copy), DEFINING_FILES[0])) return copy;
}

/** A run that was stored without a commit goes on with the download that it was trained on, if that is still there. */
export async function resolveRevision(hub: Hub, id: string, isStored: boolean): Promise<Revision> {
  const { repository, revision = 'main' } = splitId(id);
  if (isCommit(revision)) return { id, trustsCache: false };
  if (isStored && (await holdsModel(hub.storage, folderOf(id)))) return { id, trustsCache: true };

  const copy = await downloadedCopy(hub, id);
  const ask = ({ signal }: { signal: AbortSignal }): Promise<string | undefined> => askForCommit(hub, id, signal);
  let commit: string | undefined;
  try {
    commit = await (copy ? tryBriefly(hub, ask) : keepTrying(hub, id, ask));
  } catch (error) {
    hub.signal?.throwIfAborted();
    if (!copy) throw error;
    hub.note?.(`Using the download of ${copy}, since the hub did not say whether it has changed: ${causeOf(error)}`);
    return { id: copy, trustsCache: true };
  }
  if (!commit) return { id, trustsCache: false };
  await rememberCommit(hub.storage, id, commit);
  return { id: `${repository}@${commit}`, trustsCache: false };
}
