<!-- Always in view, since a link may have named the server that Train will connect to. -->
<script lang="ts">
  import type { OpenEnvSettings } from '../../envs/openenv.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { training } from '../state/training.svelte.ts';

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
          value={env[key as keyof typeof FIELDS]}
          disabled={training.pace !== undefined}
          onchange={({ currentTarget }) => settings.set(`env.${key}`, currentTarget.value)}
        />
      </label>
    {/each}
  </div>
  {#if training.current?.remark && training.current.config.env.name === env.name}<p class="notice">
      {training.current.remark}
    </p>{/if}
</section>
