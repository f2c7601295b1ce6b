<script lang="ts">
  import type { Field } from '../../training/config/settings-fields.ts';
  import type { StageSettings } from '../../training/config/stage-settings.ts';
  import StagesField from './StagesField.svelte';

  interface Props {
    field: Field;
    value: unknown;
    /** It is marked, and the reason is shown by the caller. */
    invalid?: boolean;
    /** It is marked, and this is shown under it. */
    fault?: string;
    change: (value: unknown) => void;
  }
  const { field, value, invalid, fault, change }: Props = $props();
  const id = $props.id();

  const isWrong = $derived(invalid || fault !== undefined);
  const described = $derived({
    'aria-describedby': `${id}-help ${fault ? `${id}-fault` : ''}`,
    'aria-invalid': isWrong,
  });

  /** Brackets are allowed, as on the command line. What is no number stays as it was typed, for the person to mend. */
  const numbersIn = (text: string): (number | string)[] =>
    text
      .split(/[\s,;[\]]+/)
      .filter(Boolean)
      .map((part) => (Number.isFinite(Number(part)) ? Number(part) : part));

  function toggle(option: string, on: boolean): void {
    change(field.options.filter((other) => (other === option ? on : (value as string[]).includes(other))));
  }
</script>

<div class={['field', { invalid: isWrong }]}>
  <div>
    {#if field.type === 'choices' || field.type === 'stages'}<span id="{id}-title">{field.title}</span>{:else}<label
        for={id}
      >
        {field.title}
      </label>{/if}
    <p id="{id}-help">{field.description}</p>
  </div>
  {#if field.type === 'boolean'}
    <input {id} {...described} type="checkbox" bind:checked={() => value === true, change} />
  {:else if field.type === 'choice'}
    <select {id} {...described} bind:value={() => String(value), change}>
      {#each field.options as option (option)}<option>{option}</option>{/each}
    </select>
  {:else if field.type === 'choices'}
    <div class="row options" role="group" aria-labelledby="{id}-title">
      {#each field.options as option (option)}
        <label>
          <input
            type="checkbox"
            bind:checked={() => (value as string[]).includes(option), (on) => toggle(option, on)}
          />
          {option}
        </label>
      {/each}
    </div>
  {:else if field.type === 'stages'}
    <StagesField stages={value as StageSettings[]} {change} />
  {:else if field.type === 'text'}
    <input
      {id}
      class="wide"
      {...described}
      type="text"
      spellcheck="false"
      {value}
      onchange={({ currentTarget }) => change(currentTarget.value)}
    />
  {:else if field.type === 'texts'}
    <textarea
      {id}
      class="wide"
      {...described}
      placeholder="One on each line"
      value={(value as string[]).join('\n')}
      onchange={({ currentTarget }) => change(currentTarget.value.split('\n').filter((line) => line.trim()))}
    ></textarea>
  {:else if field.type === 'numbers'}
    <input
      {id}
      {...described}
      type="text"
      value={(value as number[]).join(', ')}
      onchange={({ currentTarget }) => change(numbersIn(currentTarget.value))}
    />
  {:else}
    <input
      {id}
      {...described}
      type="number"
      step={field.type === 'integer' ? 1 : 'any'}
      bind:value={() => value, change}
    />
  {/if}
  {#if fault}<p class="fault" id="{id}-fault">{fault}</p>{/if}
</div>

<style>
  .field {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    align-items: center;
    gap: 0.3rem 0.8rem;
    font-size: 0.9rem;
  }
  p {
    color: var(--muted);
    font-size: 0.78rem;
    line-height: 1.3;
  }
  select,
  input[type='text'],
  input[type='number'] {
    width: 7.6rem;
    min-height: 2.1rem;
    padding-inline: 0.5rem;
  }
  input[type='checkbox'] {
    width: 1.15rem;
    height: 1.15rem;
    margin: 0;
    vertical-align: -0.22rem;
  }
  .field .wide {
    grid-column: 1 / -1;
    width: 100%;
  }
  .fault {
    grid-column: 1 / -1;
    color: var(--danger);
    font-size: 0.85rem;
    font-weight: 550;
  }
  .invalid :is(input, textarea) {
    border-color: var(--danger);
    background: var(--danger-wash);
  }
  .options {
    grid-column: 1 / -1;
    column-gap: 0.9rem;
  }
</style>
