<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import { access } from '../state/access.svelte.ts';
  import { services } from '../state/services.ts';
  import { settings } from '../state/settings.svelte.ts';
  import FolderButton from './FolderButton.svelte';
  import ModelField from './ModelField.svelte';

  const TYPING_MILLISECONDS = 250;
  const { model, adapter } = $derived(settings.draft.pretrained);
  let verdict = $state.raw<{ fits: boolean; text: string }>();

  $effect(() => {
    const { config } = settings.checked;
    const device = settings.device;
    const given = access.plain;
    if (!config) return;
    verdict = undefined;
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const found = await services()
        .models.estimateCost(config, device, given)
        .catch((error: unknown) => ({ fits: false, text: messageOf(error) }));
      if (isCurrent) verdict = found;
    }, TYPING_MILLISECONDS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  });
</script>

<ModelField
  label="Model to adapt, by Hugging Face id"
  value={model}
  change={(name) => settings.set('pretrained.model', name)}
/>
<p class={verdict?.fits === false ? 'alert' : 'note'} aria-live="polite" data-testid="cost-estimate">
  {verdict?.text ?? 'Checking whether it fits this device…'}
</p>
<div class="row">
  {#if adapter}
    <span>It goes on from <strong>{adapter}</strong>.</span>
    <button onclick={() => settings.set('pretrained.adapter', '')}>Start afresh</button>
  {:else}
    <FolderButton
      label="Go on from an adapter"
      marker={/^adapter_config\.json$/}
      choose={(name) => settings.set('pretrained.adapter', name)}
    />
  {/if}
</div>
