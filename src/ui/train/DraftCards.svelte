<!-- What only some runs need: a plugin, files, a server, language models and policies. The large ones load on demand. -->
<script lang="ts">
  import { isOpenEnv } from '../../envs/openenv.ts';
  import { chatRoles, policyKind } from '../../training/config/roles.ts';
  import FilesCard from '../components/FilesCard.svelte';
  import ServerCard from '../components/ServerCard.svelte';
  import { settings } from '../state/settings.svelte.ts';

  const needsModels = $derived(policyKind(settings.draft) !== 'tiny' || chatRoles(settings.draft).length > 0);
</script>

{#if settings.ownCode}
  {#await import('../components/PluginCard.svelte') then { default: PluginCard }}<PluginCard
      plugin={settings.ownCode.plugin}
    />{/await}
{/if}
<FilesCard />
{#if isOpenEnv(settings.draft.env)}<ServerCard env={settings.draft.env} />{/if}
{#if needsModels}
  {#await import('../models/ModelsCard.svelte') then { default: ModelsCard }}<ModelsCard />{/await}
{/if}
{#if policyKind(settings.draft) === 'chat'}
  {#await import('../language/PoliciesCard.svelte') then { default: PoliciesCard }}<PoliciesCard />{/await}
{/if}
