<!-- Tries the draft's chat models as an actor and a critic, before a long run is spent on them. -->
<script lang="ts">
  import { onDestroy } from 'svelte';
  import { chatSettingsFor } from '../../models/chat/settings.ts';
  import { checkConfig } from '../../training/config/check-config.ts';
  import { chatRoles } from '../../training/config/roles.ts';
  import type { CheckReport } from '../../training/inspect/role-check.ts';
  import { access } from '../state/access.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { services } from '../state/services.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { Work } from '../try/work.svelte.ts';
  import WorkStatus from '../try/WorkStatus.svelte';

  const id = $props.id();
  const work = new Work(() => services().models.cancel(id));
  const config = $derived(checkConfig(settings.usable));
  const key = $derived(JSON.stringify([config.chat, config.cast]));
  let checked = $state.raw<{ key: string; report: CheckReport }>();

  function check(): void {
    const [own, asked] = [$state.snapshot(config), key];
    void work.perform(
      chatRoles(own)
        .map((role) => chatSettingsFor(own, role))
        .filter((model, i, all) => i === all.findIndex((other) => JSON.stringify(other) === JSON.stringify(model))),
      (report) => services().models.checkRoles(own, settings.device, access.plain, report, id),
      (report) => (checked = { key: asked, report }),
    );
  }

  onDestroy(() => work.busy && work.cancel());
</script>

<div class="check" role="group" aria-label="Check of the model">
  <div class="row">
    <button class="small" disabled={work.busy || Boolean(runs.active || settings.checked.fault)} onclick={check}>
      Check the model
    </button>
    <p class="note">70 short calls show whether it can follow instructions, and find who made a mistake.</p>
  </div>
  <WorkStatus {work} />
  <div role="status">
    {#if checked?.key === key && !work.busy}
      {const { actor, critic, misses, advice } = $derived(checked.report)}
      <p>{actor}</p>
      <p>{critic}</p>
      {#if misses.length > 0}
        <details>
          <summary>What the critic wrote when it missed</summary>
          {#each misses as miss, i (i)}<p class="note">{miss}</p>{/each}
        </details>
      {/if}
      <p><strong>{advice}</strong></p>
    {/if}
  </div>
</div>

<style>
  .check,
  [role='status'] {
    display: grid;
    flex-basis: 100%;
    gap: 0.5rem;
    min-width: 0;
    overflow-wrap: anywhere;
  }
</style>
