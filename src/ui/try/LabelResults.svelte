<script lang="ts">
  import { percent } from '../../core/format.ts';
  import type { confusionsIn, successByLabel } from '../../training/inspect/mistakes.ts';

  interface Props {
    labels: ReturnType<typeof successByLabel>;
    confusions: ReturnType<typeof confusionsIn>;
    /** Lists the rows of a label or of a confusion. */
    look(at: { expected: string; reply?: string }): void;
  }
  const { labels, confusions, look }: Props = $props();

  const MAX_CONFUSIONS = 50;
</script>

<div class="lists">
  <div>
    <h3>Success by label, worst first</h3>
    <ol aria-label="Success by label">
      {#each labels as { label, rows, success } (label)}
        <li>
          <button onclick={() => look({ expected: label })}>
            <span>{label}</span> <span><b>{percent(success)}</b> of {rows}</span>
          </button>
        </li>
      {/each}
    </ol>
  </div>
  {#if confusions.length > 0}
    <div>
      <h3>Commonest confusions</h3>
      <ol aria-label="Commonest confusions">
        {#each confusions.slice(0, MAX_CONFUSIONS) as { expected, reply, rows }, i (i)}
          <li>
            <button onclick={() => look({ expected, reply })}>
              <span>{expected} <i>taken for</i> {reply}</span> <b>{rows}</b>
            </button>
          </li>
        {/each}
      </ol>
    </div>
  {/if}
</div>

<style>
  .lists {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr));
    gap: 0.8rem 2rem;
  }
  ol {
    max-height: 13rem;
    margin-top: 0.3rem;
    overflow-y: auto;
  }
  button {
    display: flex;
    justify-content: space-between;
    gap: 1rem;
    width: 100%;
    padding: 0.3rem 0.5rem;
    border: none;
    border-bottom: 1px solid var(--line);
    border-radius: 0;
    font-size: 0.88rem;
    font-weight: 400;
    text-align: left;
    white-space: normal;
    outline-offset: -2px;
  }
  button > :last-child {
    flex: none;
  }
  i {
    color: var(--muted);
  }
</style>
