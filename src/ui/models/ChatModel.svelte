<script lang="ts">
  import type { Role } from '../../core/chat.ts';
  import { chatModelName, chatSettingsFor, type ChatSettings } from '../../models/chat/settings.ts';
  import { access } from '../state/access.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import ModelField from './ModelField.svelte';
  import WebLlmPicker from './WebLlmPicker.svelte';

  /** With `own`, the one role has a model apart from the others. */
  const { roles, own = false, disabled }: { roles: Role[]; own?: boolean; disabled: boolean } = $props();

  const PROVIDERS: Record<ChatSettings['provider'], string> = {
    webllm: 'WebLLM',
    engine: 'Gymlet’s engine',
    openai: 'An OpenAI-compatible server',
  };
  const path = $derived(own ? `cast.${roles[0]}` : 'chat');
  const chat = $derived(own ? chatSettingsFor(settings.draft, roles[0]) : settings.draft.chat);
  const choose = (model: string): void => settings.set(`${path}.model`, model);

  function chooseProvider(provider: string): void {
    settings.set(`${path}.provider`, provider);
    choose('');
  }
</script>

<div class="fields">
  <label class="labelled">
    The {new Intl.ListFormat('en').format(roles)}
    {roles.length > 1 ? 'run' : 'runs'} on
    <select value={chat.provider} {disabled} onchange={({ currentTarget }) => chooseProvider(currentTarget.value)}>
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
        onchange={({ currentTarget }) => settings.set(`${path}.url`, currentTarget.value)}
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
      <input
        type="password"
        size="12"
        autocomplete="off"
        disabled={disabled || !URL.canParse(chat.url)}
        bind:value={() => access.keyFor(chat.url), (key) => access.setKey(chat.url, key)}
      />
    </label>
  </div>
  <p class="note">
    The key stays in this tab’s memory, and goes only to this address. The server must allow this page’s origin; for
    Ollama, set OLLAMA_ORIGINS.
  </p>
{/if}
