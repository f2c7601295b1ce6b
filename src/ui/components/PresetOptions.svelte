<script lang="ts">
  import { presetsOf, TASKS } from '../train/gallery.ts';
</script>

{#each TASKS as task (task.env)}
  <optgroup label={task.title}>
    {#each presetsOf(task) as { name, title } (name)}<option value={name}>{title}</option>{/each}
  </optgroup>
{/each}
