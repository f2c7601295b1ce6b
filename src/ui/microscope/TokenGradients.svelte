<!-- Each token of one episode, with its gradient under a plugin's loss and under the built-in one. -->
<script lang="ts">
  import { figure } from '../../core/format.ts';
  import type { LossOnGroup } from '../../training/inspect/token-sample.ts';
  import Scroller from '../components/Scroller.svelte';
  import { tint } from '../tint.ts';
  import type { Scope } from './scope.svelte.ts';

  const { scope, result }: { scope: Scope; result: LossOnGroup } = $props();

  const MAX_ROWS = 200;

  let update = $state(0);
  const { actions, own, builtIn } = $derived(result.updates[update]);
  const episode = $derived(Math.min(scope.cell?.i ?? 0, result.group.length - 1));
  const rows = $derived(
    actions.flatMap((action, i) =>
      action.episode === episode ? action.tokens.map((_, j) => ({ action, i, j, word: result.words[i][j] })) : [],
    ),
  );
  const columns = $derived(
    [own, builtIn].map(({ gradients }) => ({
      gradients,
      scale: gradients.flat().reduce((largest, value) => Math.max(largest, Math.abs(value)), 0),
    })),
  );
  const measures = $derived(Object.entries(own.metrics).map(([name, value]) => `, ${name} ${figure(value)}`));
</script>

<div class="fields">
  <label class="labelled">
    Episode
    <select bind:value={() => episode, (i) => (scope.cell = { i, t: 0 })}>
      {#each result.group as { success }, i (i)}<option value={i}>{i + 1}, {success ? 'won' : 'lost'}</option>{/each}
    </select>
  </label>
  <label class="labelled grows">
    At
    <select bind:value={update}>
      <option value={0}>the first update, where every ratio is 1</option>
      <option value={1}>the second update</option>
    </select>
  </label>
</div>
<p data-testid="loss-value">Loss {figure(own.loss)}{measures.join('')}</p>
{#if columns[0].scale === 0}<p class="notice">Your loss gives no token of this group a gradient.</p>{/if}
<div class="tokens">
  <Scroller label="Each token’s gradient">
    <table class="data">
      <thead>
        <tr>
          <th>Token</th><th>{result.title}</th><th>Built-in</th><th>Ratio</th><th>Entropy</th><th>Advantage</th>
        </tr>
      </thead>
      <tbody>
        {#each rows.slice(0, MAX_ROWS) as { action, i, j, word } (`${i} ${j}`)}
          <tr class={{ later: j > 0 }}>
            <th scope="row"><span class="note">{j === 0 ? `${action.step + 1}.` : ''}</span>{word}</th>
            {#each columns as { gradients, scale }, k (k)}
              <td><b style:background={tint(-gradients[i][j], scale)}>{figure(gradients[i][j])}</b></td>
            {/each}
            <td>{Math.exp(action.logprobs[j] - action.oldLogprobs[j]).toFixed(3)}</td>
            <td>{action.entropies[j].toFixed(2)}</td>
            <td>{j === 0 ? figure(action.advantage) : ''}</td>
          </tr>
        {/each}
      </tbody>
    </table>
  </Scroller>
</div>
<p class="note">
  The gradient is the loss’s, by the token’s log-probability, so a negative one makes the token likelier.
  {#if rows.length > MAX_ROWS}These are the first {MAX_ROWS} of {rows.length} tokens.{/if}
  {#if result.iteration === undefined}A tiny model that has briefly imitated this group stands in for the policy.
  {:else}The policy is the run’s last checkpoint, of iteration {result.iteration}.{/if}
  The first update uses the built-in loss.
</p>

<style>
  .tokens > :global(*) {
    max-height: 24rem;
    overflow-y: auto;
  }
  th,
  td {
    padding-block: 0.15rem;
  }
  .later > * {
    border-top: none;
  }
  th span {
    display: inline-block;
    min-width: 1.6rem;
  }
  b {
    display: inline-block;
    min-width: 4.6rem;
    padding: 0.05rem 0.4rem;
    border-radius: 0.3rem;
    font-weight: 600;
  }
</style>
