<!-- Where the next run's tasks come from, for an environment that can read the real files. -->
<script lang="ts">
  import { environmentNamed } from '../../envs/registry.ts';
  import { files, TABLE_EXTENSIONS } from '../state/files.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import FileButton from './FileButton.svelte';

  const OFFERS: Record<string, { builtIn: string; label: string; accept?: string }> = {
    webshop: {
      builtIn: 'The catalogue is generated.',
      label: 'Load WebShop’s items files',
      accept: '.json,.jsonl,.gz',
    },
    'tau-bench': { builtIn: 'The database and the customers are generated.', label: 'Load a τ-bench domain’s folder' },
    maths: {
      builtIn: 'The sums are generated.',
      label: 'Load GSM8K or MATH-500',
      accept: TABLE_EXTENSIONS.join(),
    },
    'own-task': { builtIn: 'These are the example’s tasks.', label: '' },
  };

  const environment = $derived(environmentNamed(settings.draft.env.name));
  const offer = $derived(OFFERS[environment.name]);
  const setting = $derived(environment.content?.[0] ?? '');
  const loaded = $derived(settings.files[setting]);
  const description = $derived(
    settings.checked.config ? environment.describe?.(settings.checked.config.env) : loaded?.source,
  );
</script>

{#if offer && !settings.controls}
  <section class="card" aria-label="Tasks">
    <div class="row spread">
      <p class={{ note: !description }}>{description ?? offer.builtIn}</p>
      {#if !offer.label}<a href="#task">Choose the tasks and rewards</a>
      {:else}
        <div class="row">
          {#if loaded}<button class="small" onclick={() => settings.setFile(setting)}>
              Back to the generated ones
            </button>{/if}
          <FileButton
            small
            multiple
            label={offer.label}
            accept={offer.accept}
            take={(picked) => files.load(setting, picked)}
          />
        </div>
      {/if}
    </div>
    {#if files.faults[setting]}<p class="alert" role="alert">{files.faults[setting]}</p>{/if}
  </section>
{/if}

<style>
  section {
    padding-block: 0.6rem;
  }
  p {
    flex: 1 1 16rem;
    overflow-wrap: anywhere;
  }
  .alert {
    flex: none;
  }
</style>
