import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { MANIFEST_FILE } from '../answering/manifest.ts';
import { TrainedModel } from '../answering/trained-model.ts';
import { modelFilesIn } from '../api/load.ts';
import { InputError } from '../core/errors.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { filesInMemory, type ModelFiles } from '../models/pretrained/model-files.ts';
import { chooseDevice } from '../training/devices/choose.ts';
import { modelDemand } from '../training/devices/demand.ts';
import { ADAPTER_FOLDER, MODEL_FOLDER } from '../training/files/run-files.ts';
import { askableFiles } from '../training/files/trained-model.ts';
import { nodeDevices } from './devices.ts';
import { folderFiles, isFolder } from './disk-models.ts';
import { openBlob } from './files.ts';
import { nodePlatform } from './platform.ts';
import { RunFolder } from './run-folder.ts';

interface AskOptions {
  text?: string;
  json?: boolean;
  model?: string;
  device: DeviceChoice;
}

/** The usual length of a question, for choosing a device. */
const TYPICAL_TOKENS = 256;

async function filesAt(path: string): Promise<ModelFiles> {
  if (!isFolder(path)) return filesInMemory(path, await modelFilesIn(await openBlob(path), path));
  const own = ['.', MODEL_FOLDER, ADAPTER_FOLDER]
    .map((name) => join(path, name))
    .find((folder) => existsSync(join(folder, MANIFEST_FILE)));
  return own ? folderFiles(own) : filesInMemory(path, askableFiles(new RunFolder(path).readPolicy(), path));
}

export async function ask(
  path: string,
  { text, json = false, model: baseModel, device: choice }: AskOptions,
): Promise<void> {
  const model = await TrainedModel.open(await filesAt(path), {
    baseModel,
    locate(name) {
      try {
        return nodePlatform().locate(name, true);
      } catch (error) {
        if (error instanceof InputError && !baseModel) error.message += ' Give the base model with --model.';
        throw error;
      }
    },
    async openDevice(base) {
      // A tiny model's reply is too little work for a GPU.
      if (!base) return nodeDevices.open({ choice: choice === 'auto' ? 'cpu' : choice });
      return (await chooseDevice({ choice, demand: () => modelDemand(base, TYPICAL_TOKENS) }, nodeDevices)).device;
    },
  });
  async function answer(prompt: string): Promise<string> {
    const answered = await model.ask(prompt, json);
    return json ? JSON.stringify(answered) : answered.reply;
  }
  try {
    if (text !== undefined) return console.log(await answer(text));
    for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
      // A reply stays on one line, so that the replies line up with their prompts.
      if (line.trim()) console.log((await answer(line)).replace(/\r?\n/g, '\\n'));
    }
  } finally {
    await model.close();
  }
}
