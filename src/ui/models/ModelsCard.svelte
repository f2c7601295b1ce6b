<!-- The language models that the next run needs. A tiny model alone needs none. -->
<script lang="ts">
  import { ENVIRONMENTS } from '../../envs/registry.ts';
  import { chatRoles, policyKind } from '../../training/roles.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { training } from '../state/training.svelte.ts';
  import BaseModel from './BaseModel.svelte';
  import ChatModel from './ChatModel.svelte';

  const kind = $derived(policyKind(settings.draft));
  const roles = $derived(chatRoles(settings.draft));
  const disabled = $derived(training.pace !== undefined);
</script>

{#if kind !== 'tiny' || roles.length > 0}
  <section class="card" aria-label="Language models">
    {#if kind === 'pretrained'}<div class="part"><BaseModel {disabled} /></div>{/if}
    {#if roles.length > 0}<div class="part"><ChatModel {roles} {disabled} /></div>{/if}
    {#if kind !== 'tiny'}
      <label class="labelled">
        It plays
        <select
          value={settings.draft.env.name}
          {disabled}
          onchange={({ currentTarget }) => settings.chooseEnvironment(currentTarget.value)}
        >
          {#each ENVIRONMENTS as { name } (name)}<option>{name}</option>{/each}
        </select>
      </label>
    {/if}
  </section>
{/if}

<style>
  section {
    flex-flow: row wrap;
    align-items: start;
    gap: 1rem 2rem;
  }
  .part {
    display: grid;
    flex: 1 1 28rem;
    grid-template-columns: minmax(0, 1fr);
    gap: 0.5rem;
    min-width: 0;
    overflow-wrap: anywhere;
  }
</style>
