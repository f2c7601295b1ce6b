import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError, quote } from '../core/errors.ts';
import { percent } from '../core/format.ts';
import type { Activity } from '../core/progress.ts';
import { hubFiles, HUGGING_FACE } from '../models/pretrained/hub.ts';
import { isModelId } from '../models/pretrained/model-cache.ts';
import { ADAPTER_CONFIG_FILE } from '../models/pretrained/peft.ts';
import { ADAPTER_FOLDER, CHECKPOINT_FILE, MODEL_FOLDER } from '../training/files/run-files.ts';
import type { Platform } from '../training/resources.ts';
import { cacheFolder, diskCache, folderFiles, isFolder } from './disk-models.ts';
import { envUrlsOfVariable } from './env-urls.ts';
import { credentialsFor } from './key-addresses.ts';
import { nodeFetch } from './network.ts';
import { RunFolder } from './run-folder.ts';

const REPORT_MILLISECONDS = 3000;
/** Built beside this program's folder. */
const SHIPPED = '../site/agents/';

/** A line every few seconds, for work that has an end. A quick one stays silent. */
function reporter(): (activity: Activity) => void {
  let last = performance.now();
  return ({ text, share }) => {
    if (performance.now() - last < REPORT_MILLISECONDS) return;
    last = performance.now();
    const line = text.replace(/[\s\p{Cc}]+/gu, ' ').slice(0, 100);
    console.error(share === undefined ? line : `${percent(share).padStart(4)} ${line}`);
  };
}

/** A run's folder stands for its model or adapter. */
function innermost(folder: string): string {
  const isRun = existsSync(join(folder, CHECKPOINT_FILE)) && !existsSync(join(folder, ADAPTER_CONFIG_FILE));
  return (isRun && [ADAPTER_FOLDER, MODEL_FOLDER].map((inner) => join(folder, inner)).find(isFolder)) || folder;
}

/** So that a run resumes from any working folder. Ids stay as they are. */
export function anchored(name: string, from = '.'): string {
  return name && isFolder(resolve(from, name)) ? resolve(from, name) : name;
}

/** `chatUrl` is an address that the library's caller named, and that may get the key. */
export function nodePlatform(signal?: AbortSignal, chatUrl?: string): Platform {
  const { HF_ENDPOINT, HF_TOKEN } = process.env;
  const watch = { report: reporter(), note: (text: string) => console.error(text), signal };
  const hub = {
    ...watch,
    storage: diskCache(cacheFolder(), watch),
    endpoint: HF_ENDPOINT || HUGGING_FACE,
    token: HF_TOKEN,
    fetch: nodeFetch,
  };
  return {
    ...watch,
    fetch: nodeFetch,
    credentialsFor: (url) => credentialsFor(url, chatUrl),
    envUrls: envUrlsOfVariable(),
    async readAgent(name) {
      const folder =
        /^[\w-]+$/.test(name) && !isFolder(name) ? fileURLToPath(new URL(SHIPPED + name, import.meta.url)) : name;
      if (isFolder(folder)) return new RunFolder(folder).readPolicy();
      throw new InputError(
        `${quote(name, 200)} is neither a folder nor an agent that ships with Gymlet. Set warmStart.agent to a run's folder, or to alfworld-zero.`,
      );
    },
    locate(name, isStored) {
      if (isFolder(name)) return folderFiles(innermost(name));
      if (isModelId(name) && !existsSync(name)) return hubFiles(name, hub, isStored);
      throw new InputError(
        `${quote(name, 200)} is neither a folder nor a Hugging Face id. Name a model's folder, or an id such as HuggingFaceTB/SmolLM2-135M-Instruct.`,
      );
    },
  };
}
