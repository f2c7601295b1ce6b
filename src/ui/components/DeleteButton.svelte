<!-- The second click of a double click would land on whatever has taken the deleted row's place. -->
<script lang="ts">
  const { what, act }: { what: string; act: () => unknown } = $props();
</script>

<button class="small" aria-label="Delete {what}" onclick={({ detail }) => detail < 2 && act()}>Delete</button>
