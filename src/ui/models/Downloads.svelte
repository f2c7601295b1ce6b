<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import { bytesText } from '../../core/format.ts';
  import type { Download } from '../../workers/model-service.ts';
  import { conversation } from '../state/conversation.svelte.ts';
  import { services } from '../state/services.ts';
  import { runs } from '../state/runs.svelte.ts';

  let downloads = $state.raw<Download[]>();
  let fault = $state<string>();
  const inUse = $derived(conversation.work.busy || runs.isAtRisk);

  async function refresh(unwanted?: Download): Promise<void> {
    try {
      if (unwanted) await services().models.deleteDownload(unwanted);
      downloads = await services().models.downloads();
      fault = undefined;
    } catch (error) {
      fault = messageOf(error);
    }
  }

  // Work that has just ended may have downloaded something.
  $effect(() => {
    void inUse;
    void refresh();
  });
</script>

<section class="card" aria-labelledby="downloads-title">
  <h2 id="downloads-title">Downloaded models</h2>
  {#if downloads?.length === 0}<p class="note">None yet. A model is downloaded once, and kept in this browser.</p>{/if}
  <ul>
    {#each downloads ?? [] as download (download.engine + download.id)}
      <li>
        <span>
          <strong>{download.id}</strong>
          <span class="note">
            {bytesText(download.bytes)}, for {download.engine}{download.whole ? '' : ', partial'}
          </span>
        </span>
        <button class="small" disabled={inUse} aria-label="Delete {download.id}" onclick={() => refresh(download)}>
          Delete
        </button>
      </li>
    {/each}
  </ul>
  {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
</section>

<style>
  ul {
    display: grid;
    gap: 0.6rem;
  }
  li {
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 0.8rem;
  }
  strong {
    display: block;
    font-weight: 600;
    overflow-wrap: anywhere;
  }
</style>
