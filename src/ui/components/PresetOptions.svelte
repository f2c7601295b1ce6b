<script lang="ts">
  import { groupBy } from '../../core/arrays.ts';
  import { presetConfig, PRESETS } from '../../training/config/presets.ts';

  const BY_ENV = groupBy(Object.keys(PRESETS), (name) => presetConfig(name).env.name);
</script>

{#each BY_ENV as [env, names] (env)}
  <optgroup label={env}>
    {#each names as name (name)}<option>{name}</option>{/each}
  </optgroup>
{/each}
