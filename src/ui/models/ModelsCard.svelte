<!-- The language models that the next run needs. A tiny model alone needs none. -->
<script lang="ts">
  import { algorithmNamed } from '../../algorithms/registry.ts';
  import type { Role } from '../../core/chat.ts';
  import { ENVIRONMENTS } from '../../envs/registry.ts';
  import { chatRoles, policyKind } from '../../training/config/roles.ts';
  import RoleCheck from '../language/RoleCheck.svelte';
  import { settings } from '../state/settings.svelte.ts';
  import BaseModel from './BaseModel.svelte';
  import CallEstimate from './CallEstimate.svelte';
  import ChatModel from './ChatModel.svelte';
  import { roleTitle } from './role-title.ts';

  const kind = $derived(policyKind(settings.draft));
  const roles = $derived(chatRoles(settings.draft));
  const cast = $derived(settings.draft.cast);
  const shared = $derived(roles.filter((role) => !cast[role]));

  function separate(role: Role, isOwn: boolean): void {
    const others = Object.entries(cast).filter(([name]) => name !== role);
    settings.set('cast', Object.fromEntries(isOwn ? [...others, [role, {}]] : others));
  }
</script>

<section class="card" aria-label="Language models">
  {#if kind === 'pretrained'}<div class="part"><BaseModel /></div>{/if}
  {#if shared.length > 0}<div class="part"><ChatModel roles={shared} /></div>{/if}
  {#each roles.filter((role) => cast[role]) as role (role)}
    <div class="part"><ChatModel roles={[role]} own /></div>
  {/each}
  {#if kind !== 'tiny'}
    <label class="labelled">
      It plays
      <select
        value={settings.draft.env.name}
        onchange={({ currentTarget }) => settings.chooseEnvironment(currentTarget.value)}
      >
        {#each ENVIRONMENTS as { name } (name)}<option>{name}</option>{/each}
        {#if settings.ownCode?.parts.includes('environment')}<option>plugin</option>{/if}
      </select>
    </label>
  {/if}
  <CallEstimate config={settings.usable} />
  {#if roles.length > 1}
    <div class="row note cast" role="group" aria-labelledby="cast-title">
      <span id="cast-title">A model of its own for the</span>
      {#each roles as role (role)}
        <label>
          <input type="checkbox" bind:checked={() => role in cast, (on) => separate(role, on)} />
          {roleTitle(role, settings.draft.env)}
        </label>
      {/each}
    </div>
  {/if}
  {#if algorithmNamed(settings.draft.algorithm.name).reasoning === 'revisions'}<RoleCheck />{/if}
</section>

<style>
  section {
    flex-flow: row wrap;
    align-items: start;
    gap: 1rem 2rem;
  }
  .cast {
    flex-basis: 100%;
    column-gap: 0.9rem;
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
