<script lang="ts">
  import { readReply, type Secret } from '../../envs/twenty-questions/game.ts';
  import { quizOf, type QuizSettings } from '../../envs/twenty-questions/index.ts';
  import type { PictureProps } from '../picture-props.ts';
  import Candidates from './Candidates.svelte';

  const { env, task, steps, revealed }: PictureProps = $props();
</script>

<Candidates
  quiz={quizOf(env as QuizSettings)}
  replies={steps.flatMap(({ observation }) => readReply(observation) ?? [])}
  secret={revealed ? (task as Secret).object : undefined}
/>
