<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import type { PluginEnvSettings } from '../../envs/plugin.ts';
  import { openPlugin } from '../../training/config/plugin-use.ts';
  import { singleEnv } from '../../training/rollout/env-batch.ts';
  import { describedEnv, PluginEnvBatch } from '../../training/rollout/plugin-env.ts';
  import { consent } from '../state/consent.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import PlayText from './PlayText.svelte';

  let game = $state.raw<Promise<{ batch: PluginEnvBatch; env: PluginEnvSettings }>>();

  // Only while it is in view, so that opening a link asks for no consent and runs nothing.
  $effect(() => {
    if (route.view !== 'play') return;
    const config = settings.usable;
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
    <PlayText create={() => singleEnv(batch, env)} />
  {:catch error}
    <p class="alert" role="alert">{messageOf(error)}</p>
  {/await}
{/if}
