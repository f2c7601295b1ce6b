<script lang="ts">
  import type { PluginSettings } from '../../plugins/settings.ts';
  import { unitRatioNote } from '../../training/config/own-loss.ts';
  import { partsUsed } from '../../training/config/plugin-use.ts';
  import CodeNotice from '../editor/CodeNotice.svelte';
  import { consent } from '../state/consent.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import CodeText from './CodeText.svelte';

  const { plugin }: { plugin: PluginSettings } = $props();

  let isRead = $state(false);
  const used = $derived(partsUsed(settings.usable).map((part) => (part === 'setFunction' ? 'set function' : part)));
  const ratioNote = $derived(unitRatioNote(settings.usable));

  async function edit(): Promise<void> {
    if (!(await consent.ask(plugin))) return;
    (await import('../editor/draft.svelte.ts')).draft.replace(plugin);
    route.go('editor');
  }
</script>

<section class="card" aria-label="Plugin">
  <div class="row spread">
    <p>
      <strong>{plugin.name}</strong>
      <span class="note">
        {used.length ? `The next run uses its ${used.join(' and ')}.` : 'The next run does not use it.'}
        {#if !consent.has(plugin)}It has not been allowed to run yet.{/if}
      </span>
    </p>
    <div class="row">
      <button class="small" aria-expanded={isRead} onclick={() => (isRead = !isRead)}>Read the code</button>
      {#if !settings.controls}
        <button class="small" onclick={edit}>Edit</button>
        <button class="small" onclick={() => settings.dropPlugin()}> Put it aside </button>
      {/if}
    </div>
  </div>
  <CodeNotice />
  {#if ratioNote}<p class="notice">{ratioNote}</p>{/if}
  {#if isRead}<CodeText code={plugin.code} />{/if}
</section>

<style>
  .card {
    padding-block: 0.6rem;
    overflow-wrap: anywhere;
  }
</style>
