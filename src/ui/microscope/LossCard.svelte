<!-- The gradient of the editor's loss, or on request of the loss that the run was trained with. -->
<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import { Plugin, withPlugin } from '../../plugins/plugin.ts';
  import type { PluginSettings } from '../../plugins/settings.ts';
  import { usesOwnLoss } from '../../training/config/own-loss.ts';
  import type { LossOnGroup } from '../../training/inspect/token-sample.ts';
  import { openFrameSandbox } from '../sandbox-frame.ts';
  import { consent } from '../state/consent.svelte.ts';
  import type { Scope } from './scope.svelte.ts';
  import { lossOnGroup } from './token-gradients.ts';
  import TokenGradients from './TokenGradients.svelte';

  const { scope }: { scope: Scope } = $props();

  let ofRun = $state.raw<LossOnGroup>();
  let fault = $state<string>();
  const { config } = $derived(scope.origin);
  const trainedWith = $derived(config && usesOwnLoss(config) ? config.plugin : undefined);
  const result = $derived([ofRun, scope.ownLoss].find((some) => some?.group === scope.group));

  async function show(source: PluginSettings): Promise<void> {
    if (!(await consent.ask(source))) return;
    fault = undefined;
    try {
      ofRun = await withPlugin(Plugin.open(source, openFrameSandbox), (plugin) =>
        lossOnGroup(plugin, source.name, scope),
      );
    } catch (error) {
      fault = messageOf(error);
    }
  }
</script>

{#if result || trainedWith}
  <section class="card" aria-labelledby="loss-title">
    <div class="row spread">
      <h2 id="loss-title">What a loss does to each token</h2>
      {#if trainedWith && (!result || result !== ofRun)}
        <button onclick={() => show(trainedWith)}>Show the run’s loss</button>
      {/if}
    </div>
    {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
    {#if result}
      {#if result !== ofRun}<p class="note">This is the loss in the <a href="#editor">Editor</a>.</p>{/if}
      <TokenGradients {scope} {result} />
    {/if}
  </section>
{/if}
