<!-- Not among the settings, since a link may have named the server that Train will connect to. -->
<script lang="ts">
  import type { OpenEnvSettings } from '../../envs/openenv.ts';
  import { settings } from '../state/settings.svelte.ts';

  const { env }: { env: OpenEnvSettings } = $props();
  const FIELDS = { url: 'OpenEnv server', actionField: 'Its action’s field' } as const;
</script>

<section class="card" aria-label="Server">
  <div class="fields">
    {#each Object.entries(FIELDS) as [key, title] (key)}
      <label class={['labelled', { grows: key === 'url' }]}>
        {title}
        <input
          type="text"
          spellcheck="false"
          aria-invalid={settings.faultAt(`env.${key}`) !== undefined}
          value={env[key as keyof typeof FIELDS]}
          onchange={({ currentTarget }) => settings.set(`env.${key}`, currentTarget.value)}
        />
      </label>
    {/each}
  </div>
  {#each Object.entries(FIELDS) as [key, title] (key)}
    {const fault = $derived(settings.faultAt(`env.${key}`))}
    {#if fault}<p class="alert">{title}: {fault}</p>{/if}
  {/each}
</section>
