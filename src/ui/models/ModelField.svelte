<!-- A pretrained model, by id or from a folder. -->
<script lang="ts">
  import { access } from '../state/access.svelte.ts';
  import FolderButton from './FolderButton.svelte';

  interface Props {
    label: string;
    value: string;
    disabled?: boolean;
    change: (name: string) => void;
  }
  const { label, value, disabled, change }: Props = $props();
  const id = $props.id();

  const SUGGESTIONS = [
    'HuggingFaceTB/SmolLM2-135M-Instruct',
    'HuggingFaceTB/SmolLM2-360M-Instruct',
    'Qwen/Qwen2.5-0.5B-Instruct',
    'Qwen/Qwen3-0.6B',
    'meta-llama/Llama-3.2-1B-Instruct',
  ];
</script>

<div class="fields">
  <label class="labelled grows">
    {label}
    <input
      type="text"
      list={id}
      spellcheck="false"
      {value}
      {disabled}
      onchange={({ currentTarget }) => change(currentTarget.value.trim())}
    />
  </label>
  <datalist {id}>
    {#each SUGGESTIONS as suggestion (suggestion)}<option value={suggestion}></option>{/each}
  </datalist>
  <FolderButton label="Choose a folder" marker={/^model.*\.safetensors$/} {disabled} choose={change} />
  <label class="labelled">
    Token, for a gated model
    <input
      type="password"
      size="12"
      autocomplete="off"
      {disabled}
      value={access.hubToken}
      onchange={({ currentTarget }) => (access.hubToken = currentTarget.value)}
    />
  </label>
</div>
