<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import { bytesText } from '../../core/format.ts';
  import type { CatalogueEntry } from '../../models/webllm/catalogue.ts';
  import { services } from '../state/services.ts';

  const { value, change }: { value: string; change: (id: string) => void } = $props();

  function sizes({ downloadBytes, memoryBytes }: CatalogueEntry): string {
    const download = downloadBytes && `about ${bytesText(downloadBytes)} to download`;
    return [download, memoryBytes && `${bytesText(memoryBytes)} of GPU memory`].filter(Boolean).join(', ');
  }
</script>

{#await services().models.catalogue()}
  <p class="note">Reading WebLLM’s catalogue…</p>
{:then catalogue}
  {const chosen = $derived(catalogue.find(({ id }) => id === value))}
  <div class="fields">
    <label class="labelled grows">
      WebLLM model
      <select {value} onchange={({ currentTarget }) => change(currentTarget.value)}>
        {#each [false, true] as isMisfit (isMisfit)}
          {const entries = catalogue.filter(({ misfit }) => Boolean(misfit) === isMisfit)}
          {#if entries.length}
            <optgroup label={isMisfit ? 'Cannot run here' : 'Smallest first'}>
              {#each entries as entry (entry.id)}<option value={entry.id}>{entry.id} · {sizes(entry)}</option>{/each}
            </optgroup>
          {/if}
        {/each}
      </select>
    </label>
  </div>
  <p class={chosen && !chosen.misfit ? 'note' : 'alert'} aria-live="polite" data-testid="webllm-fit">
    {chosen
      ? (chosen.misfit ?? `This GPU has the features that it needs: ${sizes(chosen)}.`)
      : 'Choose a model from the list.'}
  </p>
{:catch error}
  <p class="alert" role="alert">{messageOf(error)}</p>
{/await}
