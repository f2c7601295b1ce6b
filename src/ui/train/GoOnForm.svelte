<!-- What a run that has begun can still change: its length, and where its models and servers are. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { messageOf } from '../../core/errors.ts';
  import { changesToGoOn, locationsOf } from '../../training/config/going-on.ts';
  import ActionButton from '../components/ActionButton.svelte';
  import { access } from '../state/access.svelte.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  const { run, ondone }: { run: RunRecord; ondone(): void } = $props();

  const planned = $derived(run.expectedIterations);
  let iterations = $state(untrack(() => (run.status === 'finished' ? Math.max(1, 2 * planned) : planned)));
  const locations = $state(untrack(() => locationsOf(run.config)));

  const checked = $derived.by(() => {
    const least = run.metrics.length + Number(run.status === 'finished');
    if (!(iterations >= least)) {
      return { fault: `It has done ${run.metrics.length} iterations. Ask for ${least} or more.` };
    }
    try {
      return { config: changesToGoOn(run.config, iterations === planned ? undefined : iterations, locations) };
    } catch (error) {
      return { fault: messageOf(error) };
    }
  });

  function goOn(): void {
    void runs.goOn(run, checked.config!);
    ondone();
  }
</script>

<div class="stack" role="group" aria-label="Go on with changes">
  <div class="fields">
    <label class="labelled">Iterations in all <input type="number" step="1" bind:value={iterations} /></label>
    {#each locations as location (location.path)}
      <label class="labelled grows">
        {location.title}
        <input type="text" spellcheck="false" bind:value={location.value} />
      </label>
      {#if location.takesKey && URL.canParse(location.value)}
        <label class="labelled">
          Its key
          <input
            type="password"
            autocomplete="off"
            bind:value={() => access.keyFor(location.value), (key) => access.setKey(location.value, key)}
          />
        </label>
      {/if}
    {/each}
    <ActionButton label="Go on" primary enabled={Boolean(checked.config) && runs.allows(run, 'change')} act={goOn} />
  </div>
  {#if checked.fault}<p class="alert" role="alert">{checked.fault}</p>{/if}
  <p class="note">
    Its other settings stay as they were when it began. For a new run with others, press Copy its settings.
    {#if run.config.optimizer.schedule === 'cosine'}Its learning rate follows the share that is done, so more iterations
      raise it again.{/if}
  </p>
</div>
