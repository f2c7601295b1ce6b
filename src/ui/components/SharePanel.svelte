<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import { encodeLink } from '../../training/config/link.ts';
  import { settingsSections } from '../../training/config/settings-fields.ts';
  import { addressOf } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import CopyField from './CopyField.svelte';

  const USUAL =
    /^(seed|iterations|rollout\.groupSize|optimizer\.learningRate|loss\.entropy|env\.maxSteps|algorithm\..*)$/;

  let forClass = $state(false);
  let controls = $state(['algorithm', 'seed']);

  const offered = $derived([
    { path: 'algorithm', title: 'Method' },
    ...settingsSections(settings.draft).flatMap(({ fields }) => fields.filter(({ path }) => USUAL.test(path))),
  ]);

  let link = $state.raw<{ address?: string; fault?: string }>({});
  $effect(() => {
    const { config, fault } = settings.checked;
    // The old link must not be copied while the new one is made.
    link = { fault };
    if (!config) return;
    let isLatest = true;
    void encodeLink({ preset: settings.preset, config, controls: forClass ? controls : undefined })
      .then(
        (text) => ({ address: addressOf(`dashboard?link=${text}`) }),
        (error: unknown) => ({ fault: messageOf(error) }),
      )
      .then((made) => isLatest && (link = made));
    return () => (isLatest = false);
  });
</script>

<div class="stack">
  {#if link.address}<CopyField label="Link" text={link.address} />{:else}<p class="note">{link.fault}</p>{/if}
  <p class="note">
    It carries every setting and the seed{settings.checked.config?.plugin ? ', and your code' : ''}. It carries no key
    and no weights.
  </p>
  <label><input type="checkbox" bind:checked={forClass} /> For a class: hide the other controls</label>
  {#if forClass}
    <div class="row" role="group" aria-label="Controls to show">
      {#each offered as { path, title } (path)}
        <label class="chip"><input type="checkbox" value={path} bind:group={controls} />{title}</label>
      {/each}
    </div>
  {/if}
</div>

<style>
  .stack {
    gap: 0.6rem;
    padding-top: 0.8rem;
    border-top: 1px solid var(--line);
  }
</style>
