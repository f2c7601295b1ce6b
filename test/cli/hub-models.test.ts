/** Which weights and which template a command uses, and the models that it refuses. */
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { fixture, scratchFolder } from '../support/available.ts';
import { adapterFolder, copyOf, edited, modelFolder } from '../support/pretrained.ts';
import { expectRefusal, gymlet, gymletJson, readJson } from '../support/program.ts';
import { COMMIT, serve, serveHub } from '../support/servers.ts';

const newFolder = () => join(scratchFolder(), 'new');
const BRIEF = ['rollout.tasks=2', 'evaluation.episodes=6', 'rollout.temperature=4'].flatMap((set) => ['--set', set]);
const lora = (model) => ['--preset', 'smollm-lora', '--device', 'cpu', '--set', `pretrained.model=${model}`, ...BRIEF];
const adapterOf = (run) => readFileSync(join(run, 'adapter/adapter_model.safetensors'));

it('stores the commit with a run, which goes on with it after main has changed, and offline', async () => {
  const [folder, options] = [copyOf(modelFolder()), {}];
  const hub = await serveHub(folder, options);
  const env = { HF_ENDPOINT: hub.url, GYMLET_CACHE: scratchFolder() };
  async function run(...args) {
    const { code, stdout, stderr } = await gymlet(args, { env });
    expect(code, stderr).toBe(0);
    return stdout;
  }
  const [whole, parts, compared] = [newFolder(), newFolder(), newFolder()];
  const compare = ['compare', ...lora('owner/name'), '--algorithms', 'grpo', '--iterations', 1, '--out', compared];
  const score = (...flags) => run('score', '--model', 'owner/name', '--text', 'Hello', '--device', 'cpu', ...flags);
  await run('train', ...lora('owner/name'), '--iterations', 3, '--out', whole);
  await run('train', ...lora('owner/name'), '--iterations', 1, '--out', parts);
  await run(...compare, '--seeds', 1);
  expect(readJson(parts, 'config.json').pretrained.model).toBe(`owner/name@${COMMIT}`);
  expect(readJson(parts, 'adapter/adapter_config.json')).toMatchObject({
    base_model_name_or_path: 'owner/name',
    revision: COMMIT,
  });
  const [before, adapted] = [await score(), await score('--adapter', whole)];

  cpSync(modelFolder('qwen2'), folder, { recursive: true });
  Object.assign(options, { commit: 'd'.repeat(40), earlier: { [COMMIT]: modelFolder() } });
  expect(await score()).not.toBe(before);
  expect(await score('--adapter', whole)).toBe(adapted);
  const onward = newFolder();
  await run('train', ...lora('owner/name'), '--set', `pretrained.adapter=${whole}`, '--iterations', 0, '--out', onward);
  expect(readJson(onward, 'config.json').pretrained.model).toBe(`owner/name@${COMMIT}`);
  await run(...compare, '--seeds', '1,2');
  expect(readJson(compared, 'grpo/seed-2/config.json').pretrained.model).toBe(`owner/name@${COMMIT}`);
  await run('train', '--resume', parts, '--iterations', 2);
  options.fault = (_, response) => response.destroy();
  await run('train', '--resume', parts, '--iterations', 3);
  expect(adapterOf(parts)).toEqual(adapterOf(whole));
});

it('merges an adapter with the template that it was trained under, and trains on under it', async () => {
  const adapter = copyOf(fixture('own-template/adapter'));
  const template = readFileSync(join(adapter, 'chat_template.jinja'), 'utf8');
  const templateIn = (folder) => readFileSync(join(folder, 'chat_template.jinja'), 'utf8');
  const [merged, own, plain, mergedRun] = [newFolder(), newFolder(), newFolder(), newFolder()];
  await gymlet(['merge', adapter, '--model', modelFolder(), '--out', merged]);
  expect(templateIn(merged)).toBe(template);

  const train = (iterations, out) =>
    gymletJson([
      'train',
      ...lora(modelFolder()),
      '--set',
      `pretrained.adapter=${adapter}`,
      '--iterations',
      iterations,
      '--out',
      out,
    ]);
  const whole = newFolder();
  await train(2, whole);
  await train(1, own);
  rmSync(join(adapter, 'chat_template.jinja'));
  await train(2, plain);
  await gymletJson(['train', '--resume', own, '--iterations', 2]);
  expect(adapterOf(own)).toEqual(adapterOf(whole));
  expect(adapterOf(own)).not.toEqual(adapterOf(plain));
  await gymlet(['merge', own, '--model', modelFolder(), '--out', mergedRun]);
  expect(templateIn(join(own, 'adapter'))).toBe(template);
  // The run's instructions stand before it.
  expect(templateIn(mergedRun).slice(-template.length)).toBe(template);
});

it('points to --model when an adapter’s revision names nothing', async () => {
  const hub = await serve((_, response) => response.writeHead(404).end());
  const adapter = edited(adapterFolder(), 'adapter_config.json', {
    base_model_name_or_path: 'owner/name',
    revision: 'gone',
  });
  const env = { HF_ENDPOINT: hub.url, GYMLET_CACHE: scratchFolder() };
  await expectRefusal(['merge', adapter, '--out', newFolder()], /"owner\/name@gone".*status 404.*--model/, { env });
});

it('refuses a tiny model as a base, and says how to go on from its run', async () => {
  const [run, out] = [newFolder(), newFolder()];
  await gymletJson(['train', '--preset', 'rosa-bandit', '--iterations', 1, '--device', 'cpu', '--out', run]);
  await expectRefusal(['train', ...lora(join(run, 'model')), '--out', out], /tiny model.*--resume RUN/);
  await expectRefusal(['train', ...lora(run), '--dry-run'], /tiny model.*--resume RUN/);
  expect(existsSync(join(out, 'config.json'))).toBe(false);
});
