<script lang="ts">
  import { chatModelName, type ChatSettings } from '../../models/chat/settings.ts';
  import { access } from '../state/access.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import ModelField from './ModelField.svelte';
  import WebLlmPicker from './WebLlmPicker.svelte';

  const { roles, disabled }: { roles: string[]; disabled: boolean } = $props();

  const PROVIDERS: Record<ChatSettings['provider'], string> = {
    webllm: 'WebLLM',
    engine: 'Gymlet’s engine',
    openai: 'An OpenAI-compatible server',
  };
  const chat = $derived(settings.draft.chat);
  const choose = (model: string): void => settings.set('chat.model', model);
</script>

<div class="fields">
  <label class="labelled">
    The {new Intl.ListFormat('en').format(roles)}
    {roles.length > 1 ? 'run' : 'runs'} on
    <select
      value={chat.provider}
      {disabled}
      onchange={({ currentTarget }) => settings.set('chat', { ...chat, provider: currentTarget.value, model: '' })}
    >
      {#each Object.entries(PROVIDERS) as [provider, title] (provider)}<option value={provider}>{title}</option>{/each}
    </select>
  </label>
</div>
{#if chat.provider === 'webllm'}
  <WebLlmPicker value={chatModelName(chat)} {disabled} change={choose} />
{:else if chat.provider === 'engine'}
  <ModelField label="Chat model, by Hugging Face id" value={chatModelName(chat)} {disabled} change={choose} />
{:else}
  <div class="fields">
    <label class="labelled grows">
      Address
      <input
        type="text"
        spellcheck="false"
        value={chat.url}
        {disabled}
        onchange={({ currentTarget }) => settings.set('chat.url', currentTarget.value)}
      />
    </label>
    <label class="labelled">
      Its name for the model
      <input
        type="text"
        spellcheck="false"
        value={chat.model}
        {disabled}
        onchange={({ currentTarget }) => choose(currentTarget.value)}
      />
    </label>
    <label class="labelled">
      Key
      <input type="password" size="12" autocomplete="off" {disabled} bind:value={access.apiKey} />
    </label>
  </div>
  <p class="note">
    The key stays in this tab’s memory. The server must allow this page’s origin; for Ollama, set OLLAMA_ORIGINS.
  </p>
{/if}
