<!-- It asks again in place, since nothing brings a run back. -->
<script lang="ts">
  const { what, act }: { what: string; act: () => unknown } = $props();

  let armed = $state(false);
</script>

<button
  class={['small', { armed }]}
  aria-label="{armed ? 'Really delete' : 'Delete'} {what}"
  onclick={() => (armed = !armed) || act()}
  onblur={() => (armed = false)}
>
  {armed ? 'Really delete' : 'Delete'}
</button>

<style>
  .armed {
    background: var(--danger-wash);
    color: var(--danger);
  }
</style>
