<!-- Keeps a plugin's environment open in its sandbox, for as long as it is shown. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Env } from '../../core/env.ts';
  import { messageOf } from '../../core/errors.ts';
  import type { PluginEnvSettings } from '../../envs/plugin.ts';
  import type { Config } from '../../training/config/config.ts';
  import { openPlugin } from '../../training/config/plugin-use.ts';
  import { singleEnv } from '../../training/rollout/env-batch.ts';
  import { describedEnv, PluginEnvBatch } from '../../training/rollout/plugin-env.ts';
  import { consent } from '../state/consent.svelte.ts';

  const { config, children }: { config: Config; children: Snippet<[create: () => Env]> } = $props();

  let game = $state.raw<Promise<{ batch: PluginEnvBatch; env: PluginEnvSettings }>>();

  $effect(() => {
    const opening = Promise.resolve()
      .then(() => consent.sandboxFor(config.plugin))
      .then((sandbox) => openPlugin(config, ['environment'], sandbox));
    game = opening.then(async (plugin) => ({
      batch: new PluginEnvBatch(plugin),
      env: await describedEnv(plugin, config.env as PluginEnvSettings),
    }));
    return () => {
      game = undefined;
      opening.then(
        (plugin) => plugin.close(),
        () => undefined,
      );
    };
  });
</script>

{#if game}
  {#await game then { batch, env }}
    {@render children(() => singleEnv(batch, env))}
  {:catch error}
    <p class="alert" role="alert">{messageOf(error)}</p>
  {/await}
{/if}
