import { InputError, quote } from '../core/errors.ts';
import type { Activity, Watch } from '../core/progress.ts';
import { chatModelName, serverAddress } from '../models/chat/settings.ts';
import { hubFiles, HUGGING_FACE } from '../models/pretrained/hub.ts';
import { isModelId } from '../models/pretrained/model-cache.ts';
import { blobFile, type ModelFiles } from '../models/pretrained/model-files.ts';
import { WebLlmChat } from '../models/webllm/webllm-chat.ts';
import type { Platform } from '../training/resources.ts';
import { browserCache } from './browser-cache.ts';
import { askToKeepStorage } from './keep-storage.ts';
import { shippedPolicy } from './shipped-policy.ts';
import { spawnWebLlm } from './webllm-worker.ts';

/** What a person has handed the page. It lives in memory, and no config holds any of it. */
export interface Access {
  /** The files of each chosen folder, by its name. */
  folders: Map<string, File[]>;
  /** Each key, by the address that stood beside it when it was typed. A link or a run that names another gets none. */
  keys?: Record<string, string>;
  hubToken: string;
  /** Whole addresses of OpenEnv servers, whose values no config holds. */
  envUrls?: string[];
  /** The page's own address, under which its agents ship. */
  site?: string;
}

const REPORT_MILLISECONDS = 100;

/** A download reports every few kilobytes. New words always get through. */
function throttled(report: Watch['report']): (activity: Activity) => void {
  let last = { text: '', time: 0 };
  return (activity) => {
    if (activity.text === last.text && performance.now() - last.time < REPORT_MILLISECONDS) return;
    last = { text: activity.text, time: performance.now() };
    void report?.(activity);
  };
}

function chosenFolder(name: string, files: readonly File[]): ModelFiles {
  return {
    name,
    async open(wanted) {
      const file = files.find((candidate) => candidate.name === wanted);
      return file && blobFile(file, `${name}/${wanted}`);
    },
  };
}

export function browserPlatform(
  { folders, keys, hubToken, envUrls, site }: Access,
  { report, signal }: Watch = {},
): Platform {
  const watch = { report: throttled(report), note: (text: string) => void report?.({ text }), signal };
  const hub = { ...watch, storage: browserCache, endpoint: HUGGING_FACE, token: hubToken };
  return {
    ...watch,
    envUrls,
    credentialsFor: (url) => ({
      key: keys?.[serverAddress(url)],
      remedy: 'Type its key beside its address.',
      onSilence: watch.report,
    }),
    readAgent: site ? (name) => shippedPolicy(site, name) : undefined,
    locate(name, isStored) {
      if (folders.has(name)) return chosenFolder(name, folders.get(name)!);
      if (isModelId(name)) {
        askToKeepStorage();
        return hubFiles(name, hub, isStored);
      }
      throw new InputError(
        `${quote(name)} is neither a chosen folder nor a Hugging Face id. Choose its folder, or type an id such as HuggingFaceTB/SmolLM2-135M-Instruct.`,
      );
    },
    openWebLlm(settings) {
      askToKeepStorage();
      return WebLlmChat.open(spawnWebLlm, chatModelName(settings), settings, watch);
    },
  };
}
