/**
 * Runs the lessons' experiments, and writes what the page opens on:
 *   npm run record -- [LESSON…] [chat.SETTING=VALUE…]
 * The lesson on LangMARL needs a chat model, as `gymlet train` does.
 */
import { readAssignment } from '../src/cli/config-flags.ts';
import { writeAtomically } from '../src/cli/files.ts';
import { nodePlatform } from '../src/cli/platform.ts';
import { withResources } from '../src/cli/resources.ts';
import { LESSONS, type Lesson } from '../src/lessons/lessons.ts';
import { betterSample, lessonRuns, resultsOf, type Recording, type Sample } from '../src/lessons/recording.ts';
import { chatModelName } from '../src/models/chat/settings.ts';
import { scriptedKey, scriptedOutcome, type FinishedRun } from '../src/training/comparison/contenders.ts';
import { policyKind } from '../src/training/config/roles.ts';
import type { Outcome } from '../src/training/evaluation.ts';
import { groupToShow } from '../src/training/inspect/sample-group.ts';
import { withModels } from '../src/training/resources.ts';
import { Run } from '../src/training/run.ts';

const SEEDS = [1, 2, 3];

const words = process.argv.slice(2);
const assignments = words.filter((word) => word.includes('='));
/** A server's address is of no use to anyone else. */
const published = assignments.filter((assignment) => !/^[\w.]+\.url=/.test(assignment));
const names = words.filter((word) => !word.includes('='));

async function record(lesson: Lesson): Promise<Recording> {
  const planned = lessonRuns(lesson, SEEDS, assignments.map(readAssignment));
  const [first] = planned;
  const finished: FinishedRun[] = [];
  const scripted = new Map<string, Outcome>();
  let sample: Sample | undefined;
  for (const { label, config } of planned) {
    await withResources('cpu', (bare) =>
      withModels(bare, config, 'start', nodePlatform(), async (resources) => {
        const run = new Run(resources, config);
        while (run.phase !== 'finished') {
          const event = await run.advance();
          if (event.phase !== 'learning' || config !== first.config) continue;
          const { metrics, result } = event;
          const next = { iteration: metrics.iteration, group: await groupToShow(run, result), reviews: result.reviews };
          sample = betterSample(lesson, sample, next);
        }
        finished.push({ label, config, history: run.history });
        console.error(`${lesson.name}: ${label}, seed ${config.seed}: ${run.history.after!.success}`);
      }),
    );
    if (label === first.label) scripted.set(scriptedKey(config), (await scriptedOutcome(config))!);
  }
  const isChat = policyKind(first.config) === 'chat';
  return {
    command: ['npm run record --', lesson.name, ...(isChat ? published : [])].join(' '),
    madeWith: isChat ? chatModelName(first.config.chat) : 'a tiny model on the CPU',
    ...resultsOf(finished, scripted, sample),
  };
}

const unknown = names.find((name) => !LESSONS.some((lesson) => lesson.name === name));
if (unknown) {
  throw new Error(`There is no lesson ${unknown}. Use one of: ${LESSONS.map(({ name }) => name).join(', ')}.`);
}
for (const lesson of LESSONS.filter(({ name }) => names.length === 0 || names.includes(name))) {
  writeAtomically(`public/lessons/${lesson.name}.json`, Buffer.from(JSON.stringify(await record(lesson))));
}
