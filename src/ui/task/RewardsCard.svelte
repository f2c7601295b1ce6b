<script lang="ts">
  import { comparesAnswers, REWARDS, type RewardName } from '../../envs/own-task/settings.ts';
  import { valueAt } from '../../training/config/edits.ts';
  import SettingField from '../components/SettingField.svelte';
  import JudgeSetup from '../models/JudgeSetup.svelte';
  import { settings } from '../state/settings.svelte.ts';
  import { FIELDS } from './form-words.ts';
  import { rewardFaults } from './reward-faults.svelte.ts';
  import { adoptTask, taskSettings, upload } from './upload.svelte.ts';

  const OFFERS: Record<RewardName, [title: string, help: string, ...settings: string[]]> = {
    auto: ['Automatic', 'The right answer, compared as what it is: a label, a number, JSON or text'],
    exact: ['Exact', 'The answer, apart from letter case and punctuation'],
    numeric: ['Numeric', 'The same number or expression, however it is written'],
    contains: ['Contains', 'The answer is somewhere in the reply'],
    overlap: ['Word overlap', 'F1 with the answer’s words, as in HotpotQA'],
    pattern: ['Pattern', 'The reply matches a regular expression', 'pattern'],
    json: ['JSON', 'The share of the answer’s fields that are right, or else the right shape', 'shape'],
    length: ['Length', 'Within a range of words', 'minWords', 'maxWords'],
    judge: ['A model as judge', 'A chat model scores it from 0 to 10', 'criterion'],
    tests: ['Tests', 'Its JavaScript passes the row’s tests'],
  };

  const env = $derived(taskSettings());
  const faults = $derived(rewardFaults.byField);
  const keys = $derived([
    ...new Set([
      ...(env.rewards.length > 1 || env.weights.length ? ['weights'] : []),
      // A field that is wrong stays in sight, even once its reward is unticked.
      ...Object.keys(faults).filter(
        (key) => key !== 'rewards' && !env.rewards.some((name) => OFFERS[name].includes(key)),
      ),
      ...env.rewards.flatMap((name) => OFFERS[name].slice(2)),
    ]),
  ]);

  const pattern = $derived(env.rewards.includes('pattern') && env.pattern);

  $effect(() => {
    if (pattern) rewardFaults.checkPattern(pattern);
  });

  function set(path: string, value: unknown): void {
    adoptTask();
    settings.set(path, value);
  }

  /** Choosing how to compare answers takes the place of the automatic choice, and the other way round. */
  function toggle(name: RewardName, on: boolean): void {
    const givesWay = (other: RewardName): boolean =>
      on && (name === 'auto' ? comparesAnswers(other) : other === 'auto' && comparesAnswers(name));
    set(
      'env.rewards',
      REWARDS.filter((other) => (other === name ? on : env.rewards.includes(other) && !givesWay(other))),
    );
  }
</script>

<section class="card" aria-labelledby="rewards-title">
  <h2 id="rewards-title">2. Rewards</h2>
  <div class="offers">
    {#each REWARDS as name (name)}
      <label>
        <input type="checkbox" bind:checked={() => env.rewards.includes(name), (on) => toggle(name, on)} />
        <span><strong>{OFFERS[name][0]}</strong> <span class="note">{OFFERS[name][1]}</span></span>
      </label>
    {/each}
  </div>
  {#if faults.rewards && !upload.fault}<p class="alert" role="alert">{faults.rewards}</p>{/if}
  {#each keys as key (key)}
    {const field = $derived(FIELDS.find(({ path }) => path === `env.${key}`)!)}
    <SettingField {field} value={valueAt(env, key)} fault={faults[key]} change={(value) => set(field.path, value)} />
  {/each}
  {#if env.rewards.includes('judge')}<JudgeSetup role="oracle" />{/if}
  {#if env.rewards.length > 1}<p class="note">
      ROSA keeps these rewards apart. Other methods get their weighted mean.
    </p>{/if}
</section>

<style>
  .offers {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr));
    gap: 0.5rem;
  }
  label {
    display: flex;
    align-items: start;
    gap: 0.5rem;
    padding: 0.5rem 0.7rem;
    border: 1px solid var(--line);
    border-radius: 0.6rem;
    font-size: 0.9rem;
    line-height: 1.3;
    cursor: pointer;
  }
  label:has(:checked) {
    border-color: var(--accent);
    background: color-mix(in srgb, var(--gain) 10%, var(--card));
  }
  strong {
    display: block;
    font-weight: 600;
  }
</style>
