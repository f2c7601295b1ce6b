<script lang="ts">
  import { isOpenEnv } from '../../envs/openenv.ts';
  import { policyKind } from '../../training/config/roles.ts';
  import FilesCard from '../components/FilesCard.svelte';
  import PluginCard from '../components/PluginCard.svelte';
  import ServerCard from '../components/ServerCard.svelte';
  import PoliciesCard from '../language/PoliciesCard.svelte';
  import ModelsCard from '../models/ModelsCard.svelte';
  import { route } from '../state/route.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import NextRun from '../train/NextRun.svelte';
  import RunControls from '../train/RunControls.svelte';
  import RunView from '../train/RunView.svelte';

  let showsRun = $state(false);
  // Under another place's address, it stays as it was left.
  $effect.pre(() => {
    if (route.view === 'run') showsRun = true;
    else if (route.view === 'train' || route.get('link') !== undefined || !route.view) showsRun = false;
  });
  const run = $derived(showsRun ? runs.selected : undefined);
</script>

<div class="stack">
  <NextRun />
  {#if settings.ownCode}<PluginCard plugin={settings.ownCode.plugin} />{/if}
  <FilesCard />
  {#if isOpenEnv(settings.draft.env)}<ServerCard env={settings.draft.env} />{/if}
  <ModelsCard />
  {#if policyKind(settings.draft) === 'chat'}<PoliciesCard />{/if}
  {#key run}
    {#if run}<RunControls {run} />{/if}
    <RunView {run} />
  {/key}
</div>
