/** What the page asks about models outside a run. */
import type { ChatModel } from '../core/chat.ts';
import type { Watch } from '../core/progress.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { ChatSettings } from '../models/chat/settings.ts';
import { deleteModel, listModels, type CachedModel } from '../models/pretrained/model-cache.ts';
import { deleteWebLlmModel, listWebLlmModels } from '../models/webllm/cache.ts';
import type { CatalogueEntry } from '../models/webllm/catalogue.ts';
import type { PlainRequest } from '../models/webllm/requests.ts';
import type { Config } from '../training/config/config.ts';
import { describeCost, estimateCost } from '../training/cost/cost-estimate.ts';
import type { Verdict } from '../training/devices/check.ts';
import { chatDemand, runsDemand } from '../training/devices/demand.ts';
import { checkRoles, describeCheck, type CheckReport } from '../training/inspect/role-check.ts';
import { openChat, withModels } from '../training/resources.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import { browserCache } from './browser-cache.ts';
import { browserPlatform, type Access } from './browser-platform.ts';
import { withBrowserDevice } from './browser-resources.ts';
import { LoadedModel } from './loaded-model.ts';
import { askWebLlm } from './webllm-worker.ts';

export interface Download extends CachedModel {
  engine: 'Gymlet' | 'WebLLM';
}

export class ModelService {
  readonly #chat = new LoadedModel<ChatModel>();
  /** Those that can be cancelled, by their askers' names for them. */
  readonly #asks = new Map<string, AbortController>();
  /** Of the latest to ask, who may not be the one for whom the model was loaded. */
  #report: Watch['report'];

  estimateCost(config: Config, choice: DeviceChoice, access: Access): Promise<{ fits: boolean; text: string }> {
    const platform = browserPlatform(access);
    return withBrowserDevice({ choice, demand: () => runsDemand([config], 'train', platform) }, async (device, why) => {
      const files = platform.locate(config.pretrained.model);
      const expected = await estimateCost(device, files, config);
      return { fits: !expected.misfit, text: [describeCost(files.name, expected), why].filter(Boolean).join(' ') };
    });
  }

  /** The one device that `auto` takes for all of these runs. */
  deviceForRuns(configs: Config[], access: Access): Promise<Partial<Verdict>> {
    const demand = () => runsDemand(configs, 'train', browserPlatform(access));
    return withBrowserDevice({ choice: 'auto', demand }, async ({ kind }, why) => ({ kind, why }));
  }

  catalogue(): Promise<CatalogueEntry[]> {
    return askWebLlm((engine) => engine.catalogue());
  }

  async downloads(): Promise<Download[]> {
    return [
      ...(await listModels(browserCache)).map((model) => ({ ...model, engine: 'Gymlet' as const })),
      ...(await listWebLlmModels()).map((model) => ({ ...model, engine: 'WebLLM' as const })),
    ];
  }

  deleteDownload({ engine, id }: Download): Promise<void> {
    return engine === 'WebLLM' ? deleteWebLlmModel(id) : deleteModel(browserCache, id);
  }

  /** The chat model stays loaded until its settings change, or until `rest`. */
  async ask(
    settings: ChatSettings,
    choice: DeviceChoice,
    access: Access,
    request: PlainRequest,
    report: Watch['report'],
    name?: string,
  ): Promise<string> {
    const controller = new AbortController();
    if (name) this.#asks.set(name, controller);
    this.#report = report;
    const watch: Watch = { report: (activity) => this.#report?.(activity), signal: controller.signal };
    const platform = browserPlatform(access, watch);
    const demand = () => chatDemand(settings, platform);
    try {
      const chat = await this.#chat.get(JSON.stringify([settings, choice, access.keys]), (use) =>
        withBrowserDevice({ choice, demand }, async (device) => {
          const opened = await openChat(device, settings, platform);
          return use(opened).finally(() => opened.close());
        }),
      );
      return await chat.reply({ ...request, signal: controller.signal });
    } finally {
      if (name) this.#asks.delete(name);
    }
  }

  /** It can be cancelled by its `name`. */
  async checkRoles(
    config: Config,
    choice: DeviceChoice,
    access: Access,
    report: Watch['report'],
    name: string,
  ): Promise<CheckReport> {
    const controller = new AbortController();
    this.#asks.set(name, controller);
    this.#chat.release();
    const platform = browserPlatform(access, { report, signal: controller.signal });
    try {
      return await withBrowserDevice({ choice, demand: () => runsDemand([config], 'train', platform) }, (device) =>
        withModels({ device, envs: new LocalEnvBatch() }, config, 'start', platform, async (resources) =>
          describeCheck(await checkRoles(resources, config)),
        ),
      );
    } finally {
      this.#asks.delete(name);
    }
  }

  /** The model goes too, since it may have been loaded under this ask's signal. */
  cancel(name: string): void {
    if (!this.#asks.has(name)) return;
    this.#asks.get(name)!.abort();
    this.#chat.release();
  }

  rest(): void {
    this.#chat.release();
  }
}
