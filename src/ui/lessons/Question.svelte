<script lang="ts">
  import type { Lesson } from '../../lessons/lessons.ts';

  const { lesson, guess, answer }: { lesson: Lesson; guess?: number; answer: (choice: number) => void } = $props();

  const isAnswered = $derived(guess !== undefined);
</script>

<section class="card" aria-labelledby="question-title">
  <h3 id="question-title" class="note">Predict first</h3>
  <p class="question">{lesson.question}</p>
  <div class="choices" role="group" aria-label="Your prediction">
    {#each lesson.choices as choice, i (i)}
      <button class={{ right: isAnswered && i === lesson.answer }} aria-pressed={i === guess} onclick={() => answer(i)}>
        {choice}{isAnswered && i === lesson.answer ? ' ✓' : ''}
      </button>
    {/each}
  </div>
  <p aria-live="polite" data-testid="explanation">
    {#if isAnswered}<strong>{guess === lesson.answer ? 'Right.' : 'Not quite.'}</strong> {lesson.explanation}{/if}
  </p>
</section>

<style>
  .question {
    font-size: 1.1rem;
    font-weight: 550;
  }
  .choices {
    display: grid;
    gap: 0.4rem;
  }
  button {
    padding-block: 0.4rem;
    font-weight: 500;
    text-align: left;
  }
  [aria-pressed='true'] {
    background: color-mix(in srgb, var(--loss) 22%, var(--card));
  }
  .right {
    background: color-mix(in srgb, var(--gain) 22%, var(--card));
  }
</style>
