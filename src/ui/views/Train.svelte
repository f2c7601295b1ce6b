<script lang="ts">
  import { consent } from '../state/consent.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import DraftCards from '../train/DraftCards.svelte';
  import NextRun from '../train/NextRun.svelte';
  import RunControls from '../train/RunControls.svelte';
  import RunView from '../train/RunView.svelte';
  import TaskGallery from '../train/TaskGallery.svelte';

  let root: HTMLElement | undefined = $state();
  let isRestored = $state(false);
  void runs.restored.then(() => (isRestored = true));

  let isProgress = $state(false);
  /** Hidden, it draws nothing and plays no example. */
  let isShown = $state(true);
  $effect(() => {
    void route.view;
    isShown = !root?.closest('[hidden]');
  });
  // Under another place's address, it stays as it was left.
  $effect.pre(() => {
    if (route.view === 'run') isProgress = true;
    else if (route.view === 'train' || route.get('link') !== undefined || !route.view) isProgress = false;
  });
  const run = $derived(isProgress ? runs.selected : undefined);
  /** Progress without any run is New run, but not while the run is still being read. */
  const showsDraft = $derived(!run && (!isProgress || isRestored));

  $effect(() => {
    const code = settings.ownCode;
    if (!code || code.defaults || !consent.has(code.plugin)) return;
    void import('../train/plugin-defaults.ts').then(({ learnPluginDefaults }) => learnPluginDefaults(code.plugin));
  });
</script>

<div class="stack" bind:this={root}>
  {#if showsDraft && isShown && !settings.controls}<TaskGallery />{/if}
  <NextRun compact={!showsDraft} />
  {#if showsDraft && isShown}
    <DraftCards />
    <RunView />
  {/if}
  {#key run}
    {#if run}
      <RunControls {run} />
      {#if isShown}<RunView {run} />{/if}
    {/if}
  {/key}
</div>
