<script lang="ts">
  interface Props {
    title: string;
    meaning: string;
    values: number[];
    format: (value: number) => string;
  }
  const { title, meaning, values, format }: Props = $props();

  const MAX_POINTS = 100;

  const points = $derived.by(() => {
    const kept = values.filter((_, i) => i % Math.ceil(values.length / MAX_POINTS) === 0);
    const bottom = Math.min(0, ...kept);
    const span = Math.max(0, ...kept) - bottom || 1;
    return kept
      .map((value, i) => `${(100 * i) / Math.max(1, kept.length - 1)},${19 - (18 * (value - bottom)) / span}`)
      .join(' ');
  });
</script>

<div class="gauge" role="group" aria-label={title}>
  <h3>{title}</h3>
  <div class="reading">
    <b>{values.length ? format(values[values.length - 1]) : '–'}</b>
    <svg viewBox="0 0 100 20" preserveAspectRatio="none" aria-hidden="true"><polyline {points} /></svg>
  </div>
  <p>{meaning}</p>
</div>

<style>
  .gauge {
    min-width: 0;
  }
  .reading {
    display: flex;
    align-items: center;
    gap: 0.6rem;
  }
  b {
    font-size: 1.4rem;
    font-weight: 650;
    letter-spacing: -0.02em;
    white-space: nowrap;
  }
  svg {
    flex: 1;
    min-width: 0;
    height: 1.4rem;
  }
  polyline {
    fill: none;
    stroke: var(--accent);
    stroke-width: 1.5;
    stroke-linejoin: round;
    vector-effect: non-scaling-stroke;
  }
  p {
    color: var(--muted);
    font-size: 0.78rem;
    line-height: 1.3;
  }
</style>
