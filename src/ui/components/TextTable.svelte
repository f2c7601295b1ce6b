<script lang="ts">
  import Scroller from './Scroller.svelte';

  const { label, header, rows }: { label: string; header: string[]; rows: string[][] } = $props();
</script>

<Scroller {label}>
  <table class="data">
    <thead>
      <tr>
        {#each header as title, k (k)}<th>{title}</th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each rows as [name, ...cells], i (i)}
        <tr>
          <th scope="row">{name}</th>{#each cells as cell, k (k)}<td>{cell}</td>{/each}
        </tr>
      {/each}
    </tbody>
  </table>
</Scroller>
