<!-- What only some runs need: a plugin, files, a server, language models and policies. -->
<script lang="ts">
  import { isOpenEnv } from '../../envs/openenv.ts';
  import { policyKind } from '../../training/config/roles.ts';
  import FilesCard from '../components/FilesCard.svelte';
  import PluginCard from '../components/PluginCard.svelte';
  import ServerCard from '../components/ServerCard.svelte';
  import PoliciesCard from '../language/PoliciesCard.svelte';
  import ModelsCard from '../models/ModelsCard.svelte';
  import { settings } from '../state/settings.svelte.ts';
</script>

{#if settings.ownCode}<PluginCard plugin={settings.ownCode.plugin} />{/if}
<FilesCard />
{#if isOpenEnv(settings.draft.env)}<ServerCard env={settings.draft.env} />{/if}
<ModelsCard />
{#if policyKind(settings.draft) === 'chat'}<PoliciesCard />{/if}
