<script lang="ts">
  import { percent } from '../../core/format.ts';

  interface Props {
    kinds: readonly string[];
    rates?: Record<string, number>;
    /** Drawn as a tick on each bar. */
    earlier?: Record<string, number>;
  }
  const { kinds, rates, earlier }: Props = $props();
</script>

<ul>
  {#each kinds as kind (kind)}
    <li>
      <span class="kind">{kind}</span>
      <span class="track">
        <span class="fill" style:width={percent(rates?.[kind] ?? 0)}></span>
        {#if earlier?.[kind] !== undefined}<span class="tick" style:left={percent(earlier[kind])}></span>{/if}
      </span>
      <b>{rates?.[kind] === undefined ? '–' : percent(rates[kind])}</b>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    grid-template-columns: fit-content(45%) 1fr minmax(2.6rem, max-content);
    gap: 0.4rem 0.5rem;
  }
  li {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    align-items: center;
    font-size: 0.9rem;
  }
  .kind {
    min-width: 4.4rem;
    overflow-wrap: anywhere;
  }
  .track {
    position: relative;
    height: 0.6rem;
    border-radius: 1rem;
    background: var(--sunken);
  }
  .fill {
    display: block;
    height: 100%;
    border-radius: inherit;
    background: var(--accent);
    transition: width 0.4s;
  }
  .tick {
    position: absolute;
    top: -0.2rem;
    bottom: -0.2rem;
    width: 2px;
    background: var(--text);
    box-shadow: 0 0 0 1px var(--card);
  }
  b {
    font-weight: 600;
    text-align: right;
    white-space: nowrap;
  }
</style>
