<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import type { Config } from '../../training/config/config.ts';
  import { encodeLink } from '../../training/config/link.ts';
  import CodeNotice from '../editor/CodeNotice.svelte';
  import { addressOf } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { draftSections } from '../train/draft-fields.ts';
  import { fileSettingsOf, sharedConfig } from '../train/shared-config.ts';
  import CopyField from './CopyField.svelte';

  const USUAL =
    /^(seed|iterations|rollout\.groupSize|optimizer\.learningRate|loss\.entropy|env\.maxSteps|(algorithm|plugin)\..*)$/;

  /** Never remembered, so that rows are sent only on purpose. */
  let tickedFor = $state.raw<object>();
  const withFiles = $derived(tickedFor === settings.files);
  const { forClass, controls } = $derived(settings.sharing);
  const fileSettings = $derived(fileSettingsOf(settings.usable));
  const fileNames = $derived(
    new Intl.ListFormat('en').format(fileSettings.map((setting) => settings.files[setting]?.source ?? setting)),
  );

  function offer(path: string, isOffered: boolean): void {
    const others = controls.filter((other) => other !== path);
    settings.sharing = { forClass, controls: isOffered ? [...others, path] : others };
  }

  async function addressFor(config: Config): Promise<string> {
    const omitted = withFiles || fileSettings.length === 0 ? undefined : fileSettings;
    const shared = { preset: settings.preset, config: sharedConfig(config, omitted ?? []), omitted };
    return addressOf(`dashboard?link=${await encodeLink({ ...shared, controls: forClass ? controls : undefined })}`);
  }

  const offered = $derived([
    { path: 'algorithm', title: 'Method' },
    ...draftSections().flatMap(({ fields }) => fields.filter(({ path }) => USUAL.test(path))),
  ]);

  let link = $state.raw<{ address?: string; fault?: string }>({});
  $effect(() => {
    const { config, fault } = settings.checked;
    // The old link must not be copied while the new one is made.
    link = { fault };
    if (!config) return;
    let isLatest = true;
    void addressFor(config)
      .then(
        (address) => ({ address }),
        (error: unknown) => ({ fault: messageOf(error) }),
      )
      .then((made) => isLatest && (link = made));
    return () => (isLatest = false);
  });
</script>

<div class="stack">
  <CodeNotice />
  {#if link.address}<CopyField label="Link" text={link.address} />{:else}<p class="note">{link.fault}</p>{/if}
  <p class="note">
    It carries every setting and the seed{settings.checked.config?.plugin ? ', and your code' : ''}. It carries no key
    and no weights.
    {#if fileNames}{withFiles ? `It carries all of ${fileNames}.` : `It leaves out ${fileNames}.`}{/if}
  </p>
  {#if fileNames}
    <label>
      <input type="checkbox" bind:checked={() => withFiles, (on) => (tickedFor = on ? settings.files : undefined)} />
      Include my rows: anyone with the link can read them, held-out answers too
    </label>
  {/if}
  <label>
    <input type="checkbox" bind:checked={() => forClass, (on) => (settings.sharing = { forClass: on, controls })} /> For a
    class: hide the other controls
  </label>
  {#if forClass}
    <div class="row" role="group" aria-label="Controls to show">
      {#each offered as { path, title } (path)}
        <label class="chip">
          <input type="checkbox" bind:checked={() => controls.includes(path), (on) => offer(path, on)} />{title}
        </label>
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
