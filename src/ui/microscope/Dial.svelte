<!-- A number that can be slid or typed. The box shows it whole, wherever the slider's steps fall. -->
<script lang="ts">
  interface Props {
    label: string;
    value: number;
    /** Of the box. */
    max: number;
    /** Of the slider, unless the value lies beyond it. */
    reach?: number;
  }

  let { label, value = $bindable(), max, reach = max }: Props = $props();

  function type(typed: number | null): void {
    if (typed !== null && typed >= 0 && typed <= max) value = typed;
  }
</script>

<div class="dial">
  <span aria-hidden="true">{label}</span>
  <input
    type="range"
    aria-label={label}
    min="0"
    max={Math.max(reach, value)}
    step="any"
    {value}
    oninput={({ currentTarget }) => (value = Number(currentTarget.valueAsNumber.toFixed(reach > 1 ? 1 : 2)))}
  />
  <input
    type="number"
    aria-label="{label}, as a number"
    min="0"
    {max}
    step="any"
    {value}
    oninput={({ currentTarget }) => type(currentTarget.valueAsNumber)}
    onchange={({ currentTarget }) => (currentTarget.value = String(value))}
  />
</div>

<style>
  .dial {
    display: grid;
    grid-template-columns: auto minmax(0, 8rem) 4.4rem;
    align-items: center;
    gap: 0.5rem;
    font-size: 0.9rem;
  }
  input[type='number'] {
    min-height: 1.9rem;
    padding: 0 0.5rem;
    appearance: textfield;
  }
  input::-webkit-inner-spin-button {
    display: none;
  }
</style>
