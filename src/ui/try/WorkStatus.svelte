<script lang="ts">
  import { bytesText } from '../../core/format.ts';
  import type { Work } from './work.svelte.ts';

  interface Props {
    work: Work;
    /** For work that is over before a line about it could be read. */
    quiet?: boolean;
    /** Offered after a failure or a cancellation, where no other control starts the work again. */
    retry?(): unknown;
  }
  const { work, quiet = false, retry }: Props = $props();

  const { busy, activity, download, fault } = $derived(work);
</script>

{#if download}
  <div class="notice row spread" role="status">
    <p>
      This needs {download.model}, a download of {download.bytes
        ? `about ${bytesText(download.bytes)}`
        : 'unknown size'}. It is kept in this browser.
    </p>
    <div class="row">
      <button type="button" class="primary" onclick={() => download.answer(true)}>Download it</button>
      <button type="button" onclick={() => work.cancel()}>Not now</button>
    </div>
  </div>
{:else if busy && !quiet}
  <div class="row spread" data-testid="work">
    <progress value={activity?.share ?? 0} hidden={activity?.share === undefined} aria-label="Share done"></progress>
    <p class="note activity">{activity?.text ?? 'Working…'}</p>
    <button type="button" class="small" onclick={() => work.cancel()}>Cancel</button>
  </div>
{/if}
{#if fault}<p class="alert" role="alert">{fault}</p>{/if}
{#if retry && work.isHalted}<div><button type="button" onclick={retry}>Try again</button></div>{/if}

<style>
  .activity {
    flex: 1;
  }
</style>
