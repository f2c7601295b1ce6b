/** Loads the models that a config calls for. */
import { withoutThoughts, type ChatModel, type Role } from '../core/chat.ts';
import { InputError, quote } from '../core/errors.ts';
import type { Fetch } from '../core/network.ts';
import type { Watch } from '../core/progress.ts';
import type { Device } from '../kernels/device.ts';
import type { Credentials } from '../models/chat/chat-server.ts';
import { EngineChat } from '../models/chat/engine-chat.ts';
import { OpenAiChat } from '../models/chat/openai-chat.ts';
import {
  chatIdentity,
  chatModelName,
  chatSettingsFor,
  serverAddress,
  type ChatSettings,
} from '../models/chat/settings.ts';
import { readBaseConfig } from '../models/pretrained/base-config.ts';
import type { Adapter } from '../models/pretrained/lora.ts';
import type { ModelFiles } from '../models/pretrained/model-files.ts';
import { readAdapter } from '../models/pretrained/peft.ts';
import { loadPretrained, type Pretrained } from '../models/pretrained/pretrained.ts';
import type { Plugin } from '../plugins/plugin.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import type { ChatClient } from '../prompting/deliberation.ts';
import type { Config } from './config/config.ts';
import { unitRatioNote } from './config/own-loss.ts';
import { openPlugin, partsUsed } from './config/plugin-use.ts';
import { chatRoles, checkPlayers, policyKind, thinkingOf, type Purpose } from './config/roles.ts';
import { checkAdaptable, checkFit, loadForReplies, precisionOf, trainingUse } from './cost/cost-estimate.ts';
import { checkRows } from './cost/row-checks.ts';
import type { Policy } from './policy.ts';
import { CallLedger } from './rollout/call-ledger.ts';
import { LocalEnvBatch, type EnvBatch } from './rollout/env-batch.ts';
import { connectEnv, type Connection } from './rollout/external-envs.ts';
import type { RemoteAccess } from './rollout/openenv/socket.ts';
import { runnerFor } from './rollout/script-runner.ts';

/** Where an agent thinks and where it acts. */
export interface Resources extends Pick<Watch, 'report'> {
  device: Device;
  envs: EnvBatch;
  base?: Pretrained;
  startingAdapter?: Adapter;
  chats?: Partial<Record<Role, ChatModel>>;
  plugin?: Plugin;
  /** The trained agent that a warm start imitates. */
  teacher?: Policy;
  /** What the person should know of the rows of their file, or of their loss. */
  notes?: string[];
}

export function chatClientOf(
  { chats, report }: Pick<Resources, 'chats' | 'report'>,
  config: Config,
  role: Role,
): ChatClient {
  const chat = chats?.[role];
  if (!chat) throw new Error(`No chat model was opened for the ${role}.`);
  const cutsRarely = chatSettingsFor(config, role).provider === 'webllm';
  return { chat, report, ...thinkingOf(config, role), cutsRarely };
}

/** What the page and the command line each supply in their own way. */
export interface Platform extends Watch, RemoteAccess {
  /** By Hugging Face id, or by folder. `isStored` says that the name comes from a run that has been trained. */
  locate(name: string, isStored?: boolean): ModelFiles;
  /** One that ships with Gymlet, by its name, or a run's folder. */
  readAgent?(name: string): Promise<Policy>;
  /** Absent where WebLLM cannot run. */
  openWebLlm?(settings: ChatSettings): Promise<ChatModel>;
  /** The only way to a key, so that none goes to an address which the person did not name. */
  credentialsFor?(url: string): Credentials;
  fetch?: Fetch;
  /** Absent unless the person has agreed to run the config's plugin or tests. */
  openSandbox?: OpenSandbox;
}

/** Says where a conversation is about to go, since the address may come from somebody else's file. */
export function serverNote(url: string, { credentialsFor }: Pick<Platform, 'credentialsFor'>): string {
  const { key, isWithheld, remedy } = credentialsFor?.(url) ?? {};
  return `Calling the chat server at ${serverAddress(url)}${key ? ', with the key' : ''}.${isWithheld ? ` ${remedy}` : ''}`;
}

async function connect(
  device: Device,
  settings: ChatSettings,
  platform: Platform,
  loaded?: Pretrained,
): Promise<ChatModel> {
  if (settings.provider === 'openai') {
    const { fetch, note } = platform;
    note?.(serverNote(settings.url, platform));
    return new OpenAiChat(settings, { ...platform.credentialsFor?.(settings.url), fetch, note });
  }
  if (settings.provider === 'webllm') {
    if (platform.openWebLlm) return platform.openWebLlm(settings);
    throw new InputError(
      'WebLLM runs only in the page. Here, add --set chat.provider=engine, or --set chat.provider=openai --set chat.url=ADDRESS.',
    );
  }
  const files = platform.locate(chatModelName(settings));
  if (loaded?.name === files.name) return new EngineChat(device, loaded, settings.context);
  const base = await loadForReplies(device, files, settings.context, platform);
  const chat = new EngineChat(device, base, settings.context);
  return { reply: (request) => chat.reply(request), close: () => (chat.close(), base.close()) };
}

/** The platform's signal cancels its calls, and none is made twice. The engine shares `loaded` if that is the same model. */
export async function openChat(
  device: Device,
  settings: ChatSettings,
  platform: Platform,
  loaded?: Pretrained,
): Promise<ChatModel> {
  const connected = withoutThoughts(await connect(device, settings, platform, loaded));
  const chat = new CallLedger().wrap(connected, chatIdentity(settings));
  return { reply: (request) => chat.reply({ signal: platform.signal, ...request }), close: () => chat.close() };
}

export function openRole(
  device: Device,
  config: Config,
  role: Role,
  platform: Platform,
  loaded?: Pretrained,
): Promise<ChatModel> {
  return openChat(device, chatSettingsFor(config, role), platform, loaded);
}

async function readTeacher(config: Config, { readAgent }: Platform): Promise<Policy> {
  const { agent } = config.warmStart;
  if (!agent) throw new InputError('warmStart.teacher=agent needs an agent. Name one in warmStart.agent.');
  if (!readAgent) throw new InputError('No teaching agent can be read here. Use the page or the command line.');
  const policy = await readAgent(agent);
  if (policyKind(policy.config) !== 'tiny' || policy.config.env.name !== config.env.name) {
    throw new InputError(
      `${quote(agent, 200)} is not a tiny model that plays ${config.env.name}. Name one in warmStart.agent.`,
    );
  }
  // It shares the run's device.
  return { ...policy, config: { ...policy.config, fusedArithmetic: config.fusedArithmetic } };
}

/** `start` is training from the beginning, and alone reads the starting adapter. */
export async function withModels<T>(
  { device, envs }: Pick<Resources, 'device' | 'envs'>,
  config: Config,
  purpose: Purpose | 'start',
  given: Platform,
  work: (resources: Resources) => Promise<T>,
): Promise<T> {
  const platform: Platform = { ...given, locate: (name) => given.locate(name, purpose !== 'start') };
  const resources: Resources = { device, envs, report: platform.report };
  const roles = chatRoles(config, purpose === 'play' ? 'play' : 'train');
  const opened = new Map<string, ChatModel>();
  async function cast(role: Role): Promise<void> {
    const identity = chatIdentity(chatSettingsFor(config, role));
    if (!opened.has(identity)) opened.set(identity, await openRole(device, config, role, platform, resources.base));
    resources.chats = { ...resources.chats, [role]: opened.get(identity) };
  }
  const { pretrained } = config;
  let connection: Connection | undefined;
  try {
    // These may fail at once, which should be before a long download.
    checkPlayers(config);
    const runScript = runnerFor(config, platform.openSandbox);
    const parts = partsUsed(config, purpose === 'play' ? 'play' : 'train');
    if (parts.length > 0) resources.plugin = await openPlugin(config, parts, platform.openSandbox);
    if (purpose !== 'play' && config.warmStart.teacher === 'agent') {
      resources.teacher = await readTeacher(config, platform);
    }
    connection = await connectEnv(config, { remote: platform, plugin: resources.plugin });
    if (connection) resources.envs = connection.envs;
    for (const role of roles) if (chatSettingsFor(config, role).provider !== 'engine') await cast(role);
    if (policyKind(config) === 'pretrained') {
      const files = platform.locate(pretrained.model);
      const baseConfig = await readBaseConfig(files);
      const use = trainingUse(config, baseConfig);
      const needed = purpose === 'play' ? { ...use, trainedParameters: 0 } : use;
      const precision = await checkFit(device, files, needed, precisionOf(config, purpose !== 'start'));
      if (purpose === 'start') await checkAdaptable(files);
      if (purpose === 'start' && pretrained.adapter) {
        resources.startingAdapter = await readAdapter(platform.locate(pretrained.adapter), baseConfig.shape);
      }
      resources.base = await loadPretrained(device, files, platform, precision);
    } else if (pretrained.adapter && !pretrained.model) {
      throw new InputError('pretrained.adapter needs the model that it adapts. Set pretrained.model too.');
    }
    if (purpose === 'start') {
      const ofRows = await checkRows(config, resources.base?.tokenizer.forAdapter(resources.startingAdapter?.shape));
      resources.notes = ofRows.concat(unitRatioNote(config) ?? []);
    }
    for (const role of roles) await cast(role);
    // Neither can cross to the environments' workers.
    if (resources.chats?.oracle || runScript) resources.envs = new LocalEnvBatch(resources.chats?.oracle, runScript);
    return await work(resources);
  } finally {
    for (const chat of opened.values()) chat.close();
    resources.base?.close();
    resources.plugin?.close();
    await connection?.close();
  }
}
