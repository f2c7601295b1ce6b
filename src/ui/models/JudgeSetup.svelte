<!-- The next run's judge, for wherever one is chosen. -->
<script lang="ts">
  import { settings } from '../state/settings.svelte.ts';
  import ChatModel from './ChatModel.svelte';

  /** `judge` scores whole episodes by the criteria. The judge of a person's own task has the role `oracle`. */
  const { role = 'judge' }: { role?: 'judge' | 'oracle' } = $props();
</script>

<div class="judge" role="group" aria-label="The judge">
  <ChatModel roles={[role]} own={role in settings.draft.cast} />
</div>

<style>
  .judge {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 0.5rem;
    padding: 0.7rem 0.8rem;
    border: 1px solid var(--line);
    border-radius: 0.6rem;
    overflow-wrap: anywhere;
  }
</style>
