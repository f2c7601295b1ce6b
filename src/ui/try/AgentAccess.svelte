<!-- A reload forgets chosen folders and keys, so they can be given again where the agent is asked. -->
<script lang="ts">
  import { chatSettingsFor } from '../../models/chat/settings.ts';
  import { isModelId } from '../../models/pretrained/model-cache.ts';
  import { chatRoles } from '../../training/config/roles.ts';
  import FolderButton from '../models/FolderButton.svelte';
  import { access } from '../state/access.svelte.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';

  const { run }: { run: RunRecord } = $props();

  const { model } = $derived(run.config.pretrained);
  const lacksFolder = $derived(run.kind === 'pretrained' && !isModelId(model) && !access.plain.folders.has(model));
  const servers = $derived(
    chatRoles(run.config, 'play')
      .map((role) => chatSettingsFor(run.config, role))
      .flatMap(({ provider, url }, i, all) =>
        provider === 'openai' && !all.slice(0, i).some((other) => other.provider === provider && other.url === url)
          ? url
          : [],
      ),
  );
  let chosen = $state<string>();
</script>

{#if lacksFolder}
  <div class="notice row spread">
    <p>Its base model is in the folder {model}{chosen ? `, and not in ${chosen}` : ''}. Choose that folder again.</p>
    <FolderButton label="Choose its folder" marker={/^model.*\.safetensors$/} choose={(name) => (chosen = name)} />
  </div>
{/if}
{#each servers as url (url)}
  <label class="labelled">
    Key for {url}, if it needs one
    <input type="password" autocomplete="off" bind:value={() => access.keyFor(url), (key) => access.setKey(url, key)} />
  </label>
{/each}

<style>
  label {
    overflow-wrap: anywhere;
  }
</style>
