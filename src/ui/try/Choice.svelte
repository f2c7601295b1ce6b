<!-- One of a few options, each with a line that says what it is. -->
<script lang="ts" generics="Value extends string">
  interface Props {
    legend: string;
    options: { value: Value; label: string; detail: string }[];
    chosen: Value;
    choose(value: Value): void;
  }
  const { legend, options, chosen, choose }: Props = $props();
  const name = $props.id();
</script>

<fieldset>
  <legend class="note">{legend}</legend>
  {#each options as { value, label, detail } (value)}
    <label>
      <input type="radio" {name} checked={value === chosen} onchange={() => choose(value)} />
      <strong>{label}</strong>
      <span class="note">{detail}</span>
    </label>
  {/each}
</fieldset>

<style>
  fieldset {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(15rem, 100%), 1fr));
    gap: 0.5rem;
    min-width: 0;
    margin: 0;
    padding: 0;
    border: 0;
  }
  legend {
    padding: 0 0 0.3rem;
  }
  label {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    align-content: start;
    align-items: center;
    gap: 0.1rem 0.5rem;
    padding: 0.55rem 0.8rem;
    border: 1px solid var(--line);
    border-radius: 0.6rem;
    background: var(--card);
    overflow-wrap: anywhere;
    cursor: pointer;
  }
  label:has(:checked) {
    border-color: var(--accent);
    background: color-mix(in srgb, var(--gain) 9%, var(--card));
  }
  input {
    margin: 0;
  }
  strong {
    font-weight: 600;
  }
  span {
    grid-column: 2;
  }
</style>
