/** Loads the models that a config calls for. */
import type { ChatModel } from '../core/chat.ts';
import { InputError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Device } from '../kernels/device.ts';
import { EngineChat } from '../models/chat/engine-chat.ts';
import { OpenAiChat } from '../models/chat/openai-chat.ts';
import { chatModelName, type ChatSettings } from '../models/chat/settings.ts';
import { readBaseConfig } from '../models/pretrained/base-config.ts';
import type { Adapter } from '../models/pretrained/lora.ts';
import type { ModelFiles } from '../models/pretrained/model-files.ts';
import { readAdapter } from '../models/pretrained/peft.ts';
import { loadPretrained, type Pretrained } from '../models/pretrained/pretrained.ts';
import type { Config } from './config.ts';
import { LocalEnvBatch, type EnvBatch } from './env-batch.ts';
import { checkFit, trainingUse } from './forecast.ts';
import { chatRoles, policyKind, type Purpose } from './roles.ts';

/** Where an agent thinks and where it acts. */
export interface Hosts extends Pick<Watch, 'report'> {
  device: Device;
  envs: EnvBatch;
  base?: Pretrained;
  startingAdapter?: Adapter;
  chat?: ChatModel;
}

/** What the page and the command line each supply in their own way. */
export interface Platform extends Watch {
  /** By Hugging Face id, or by folder. */
  locate(name: string): ModelFiles;
  /** Absent where WebLLM cannot run. */
  openWebLlm?(settings: ChatSettings): Promise<ChatModel>;
  apiKey?: string;
}

async function connect(
  device: Device,
  settings: ChatSettings,
  platform: Platform,
  loaded?: Pretrained,
): Promise<ChatModel> {
  if (settings.provider === 'openai') return new OpenAiChat(settings, platform.apiKey);
  if (settings.provider === 'webllm') {
    if (platform.openWebLlm) return platform.openWebLlm(settings);
    throw new InputError(
      'WebLLM runs only in the page. Here, add --set chat.provider=engine, or --set chat.provider=openai --set chat.url=ADDRESS.',
    );
  }
  const files = platform.locate(chatModelName(settings));
  if (loaded?.name === files.name) return new EngineChat(device, loaded, settings.context);
  await checkFit(device, files, { context: settings.context, episodes: 1, trainedParameters: 0 });
  const base = await loadPretrained(device, files, platform);
  const chat = new EngineChat(device, base, settings.context);
  return { reply: (request) => chat.reply(request), close: () => (chat.close(), base.close()) };
}

/** The platform's signal cancels its calls. The engine shares `loaded` if that is the same model. */
export async function openChat(
  device: Device,
  settings: ChatSettings,
  platform: Platform,
  loaded?: Pretrained,
): Promise<ChatModel> {
  const chat = await connect(device, settings, platform, loaded);
  return { reply: (request) => chat.reply({ signal: platform.signal, ...request }), close: () => chat.close() };
}

/** `start` is training from the beginning, and alone reads the starting adapter. */
export async function withModels<T>(
  { device, envs }: Pick<Hosts, 'device' | 'envs'>,
  config: Config,
  purpose: Purpose | 'start',
  platform: Platform,
  work: (hosts: Hosts) => Promise<T>,
): Promise<T> {
  const hosts: Hosts = { device, envs, report: platform.report };
  const needsChat = chatRoles(config, purpose === 'play' ? 'play' : 'train').length > 0;
  const { pretrained, chat, env } = config;
  try {
    // These may fail at once, which should be before a long download.
    if (needsChat && chat.provider !== 'engine') hosts.chat = await openChat(device, chat, platform);
    if (policyKind(config) === 'pretrained') {
      const files = platform.locate(pretrained.model);
      const baseConfig = await readBaseConfig(files);
      const use = trainingUse(config, baseConfig);
      await checkFit(device, files, purpose === 'play' ? { ...use, trainedParameters: 0 } : use);
      if (purpose === 'start' && pretrained.adapter) {
        hosts.startingAdapter = await readAdapter(platform.locate(pretrained.adapter), baseConfig.shape);
      }
      hosts.base = await loadPretrained(device, files, platform);
    } else if (pretrained.adapter && !pretrained.model) {
      throw new InputError('pretrained.adapter needs the model that it adapts. Set pretrained.model too.');
    }
    if (needsChat) hosts.chat ??= await openChat(device, chat, platform, hosts.base);
    // The chat model cannot cross to the environments' workers.
    if (environmentNamed(env.name).needsChat?.(env)) hosts.envs = new LocalEnvBatch(hosts.chat);
    return await work(hosts);
  } finally {
    hosts.chat?.close();
    hosts.base?.close();
  }
}
