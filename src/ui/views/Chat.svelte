<script lang="ts">
  import { z } from 'zod';
  import AdapterCard from '../models/AdapterCard.svelte';
  import Downloads from '../models/Downloads.svelte';
  import Exchanges from '../models/Exchanges.svelte';
  import ScoreCard from '../models/ScoreCard.svelte';
  import { conversation } from '../state/conversation.svelte.ts';
  import { keepEdits } from '../state/kept-edits.svelte.ts';
  import { Kept } from '../state/kept.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import WorkStatus from '../try/WorkStatus.svelte';

  const typed = new Kept('chat message', z.string(), '', { perTab: true });
  const manner = { system: z.string(), temperature: z.number(), maxTokens: z.number() };
  const keepManner = keepEdits('chat settings', manner, conversation, () => conversation.agent?.id ?? '');
  const { busy } = $derived(conversation.work);

  async function send(): Promise<void> {
    const said = typed.current;
    if (busy || !said.trim()) return;
    typed.current = '';
    if (!(await conversation.say(said))) typed.current ||= said;
  }

  function sendOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  }
</script>

<div class="columns">
  <section class="card" aria-labelledby="chat-title">
    <div class="row spread">
      <h2 id="chat-title">
        {conversation.hasAdapter ? 'The base model beside your adapter' : 'Chat with a pretrained model'}
      </h2>
      <button class="small" disabled={busy} onclick={() => conversation.clear()}>Clear</button>
    </div>
    <form class="stack" onsubmit={(event) => (event.preventDefault(), send())}>
      <div class="fields" oninput={keepManner}>
        <label class="labelled grows">
          System message <input type="text" placeholder="The model’s own" bind:value={conversation.system} />
        </label>
        <label class="labelled">
          Temperature <input type="number" required min="0" max="2" step="any" bind:value={conversation.temperature} />
        </label>
        <label class="labelled">
          Longest reply <input type="number" required min="1" max="1024" bind:value={conversation.maxTokens} />
        </label>
      </div>
      <Exchanges exchanges={conversation.exchanges} />
      {#if conversation.choices}
        <p class="row note">
          Replies are held to the task’s {conversation.choices.length} actions, as in training.
          <button type="button" class="small" onclick={() => (conversation.choices = undefined)}>
            Let them write freely
          </button>
        </p>
      {/if}
      <WorkStatus work={conversation.work} />
      <div class="fields">
        <label class="labelled grows">
          Message <textarea rows="2" bind:value={typed.current} onkeydown={sendOnEnter}></textarea>
        </label>
        <button class="primary" aria-disabled={busy}>Ask</button>
      </div>
    </form>
  </section>
  <div class="stack">
    <AdapterCard />
    <ScoreCard />
    <!-- It starts a worker and opens storage, which a visit to the other views should not. -->
    {#if route.view === 'chat'}<Downloads />{/if}
  </div>
</div>

<style>
  input[type='number'] {
    width: 6.5rem;
  }
</style>
