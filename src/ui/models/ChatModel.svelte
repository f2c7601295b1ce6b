<script lang="ts">
  import type { Role } from '../../core/chat.ts';
  import { chatModelName, chatSettings, chatSettingsFor, type ChatSettings } from '../../models/chat/settings.ts';
  import { access } from '../state/access.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import ModelField from './ModelField.svelte';
  import { roleTitle } from './role-title.ts';
  import WebLlmPicker from './WebLlmPicker.svelte';

  /** With `own`, the one role has a model apart from the others. */
  const { roles, own = false }: { roles: Role[]; own?: boolean } = $props();

  const PROVIDERS: Record<ChatSettings['provider'], string> = {
    webllm: 'WebLLM',
    engine: 'Gymlet’s engine',
    openai: 'An OpenAI-compatible server',
  };
  const path = $derived(own ? `cast.${roles[0]}` : 'chat');
  const chat = $derived(own ? chatSettingsFor(settings.draft, roles[0]) : settings.draft.chat);
  const titles = $derived([...new Set(roles.map((role) => roleTitle(role, settings.draft.env)))]);
  const addressFault = $derived(chatSettings.shape.url.safeParse(chat.url).error?.issues[0].message);
  const id = $props.id();
  const choose = (model: string): void => settings.set(`${path}.model`, model);

  function chooseProvider(provider: string): void {
    settings.set(`${path}.provider`, provider);
    choose('');
  }
</script>

<div class="fields">
  <label class="labelled">
    The {new Intl.ListFormat('en').format(titles)}
    {titles.length > 1 ? 'run' : 'runs'} on
    <select value={chat.provider} onchange={({ currentTarget }) => chooseProvider(currentTarget.value)}>
      {#each Object.entries(PROVIDERS) as [provider, title] (provider)}<option value={provider}>{title}</option>{/each}
    </select>
  </label>
</div>
{#if chat.provider === 'webllm'}
  <WebLlmPicker value={chatModelName(chat)} change={choose} />
{:else if chat.provider === 'engine'}
  <ModelField label="Chat model, by Hugging Face id" value={chatModelName(chat)} change={choose} />
{:else}
  <div class="fields">
    <label class="labelled grows">
      Address
      <input
        type="text"
        spellcheck="false"
        value={chat.url}
        aria-invalid={Boolean(addressFault)}
        aria-describedby={addressFault && id}
        onchange={({ currentTarget }) => settings.set(`${path}.url`, currentTarget.value.trim())}
      />
    </label>
    <label class="labelled">
      Its name for the model
      <input
        type="text"
        spellcheck="false"
        value={chat.model}
        onchange={({ currentTarget }) => choose(currentTarget.value)}
      />
    </label>
    <label class="labelled">
      Key
      <input
        type="password"
        size="12"
        autocomplete="off"
        disabled={!URL.canParse(chat.url)}
        bind:value={() => access.keyFor(chat.url), (key) => access.setKey(chat.url, key)}
      />
    </label>
  </div>
  {#if addressFault}<p class="alert" {id}>Address: {addressFault}.</p>{/if}
  <p class="note">
    The key stays in this tab’s memory, and goes only to this address. The server must allow this page’s origin; for
    Ollama, set OLLAMA_ORIGINS.
  </p>
{/if}
