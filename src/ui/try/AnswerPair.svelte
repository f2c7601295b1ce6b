<!-- A run's answer, with its base model's beside it where it has one. -->
<script lang="ts">
  import type { Answers } from '../../workers/agent-service.ts';
  import AnswerCard from './AnswerCard.svelte';

  const { answers, choose }: { answers: Answers; choose?(action: string): void } = $props();
</script>

<div>
  <AnswerCard title="This run, at iteration {answers.iteration}" answer={answers.own} {choose} />
  {#if answers.base}<AnswerCard title="Base model" answer={answers.base} />{/if}
</div>

<style>
  div {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(15rem, 100%), 1fr));
    align-items: start;
    gap: 0.6rem;
  }
</style>
