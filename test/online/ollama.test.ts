/** The real Ollama, named by GYMLET_OLLAMA or found on the path, with SmolLM2 from the hub. See docs/development.md. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { nodePlatform } from '../../src/cli/platform.ts';
import { readOptional } from '../../src/models/pretrained/model-files.ts';
import { scratchFolder } from '../support/available.ts';
import { OLLAMA_CONTEXT, ollamaCases } from '../support/ollama.ts';
import { fileWith, gymlet } from '../support/program.ts';
import { startOllama } from '../support/real-servers.ts';

/** Ollama takes a model for one that thinks if its template has a place for a thought. */
const THINKER = `FROM smol
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
{{ if .Think }}<think>{{ end }}"""`;

let server, hasThinker;

const create = (name, modelfile) => server.create(name, fileWith(modelfile, 'Modelfile'));

beforeAll(async () => {
  server = await startOllama({ OLLAMA_CONTEXT_LENGTH: String(OLLAMA_CONTEXT) });
  const folder = scratchFolder();
  const files = nodePlatform().locate('HuggingFaceTB/SmolLM2-135M-Instruct');
  for (const file of ['config.json', 'tokenizer.json', 'tokenizer_config.json', 'model.safetensors']) {
    writeFileSync(join(folder, file), await readOptional(files, file, Infinity));
  }
  // Its threads wait for each other, which is very slow on a busy machine.
  await create('smol', `FROM ${folder}\nPARAMETER num_thread 1`);
}, 900_000);

afterAll(() => server?.close());

ollamaCases(async (models) => {
  if (models.includes('thinker') && !hasThinker) hasThinker = await create('thinker', THINKER);
  return server.url;
});

it('judges the replies of a run', async () => {
  const rows = ['red', 'blue', 'green', 'pink', 'grey'].map((answer) => ({ prompt: `Say ${answer}`, answer }));
  const settings = {
    'env.tasks': fileWith(rows),
    'env.rewards': 'judge',
    'chat.provider': 'openai',
    'chat.url': server.url,
    'chat.model': 'smol',
    'rollout.tasks': 1,
    'rollout.groupSize': 4,
    'warmStart.steps': 0,
    'evaluation.episodes': 1,
  };
  const flags = Object.entries(settings).flatMap(([path, value]) => ['--set', `${path}=${value}`]);
  const train = ['train', '--preset', 'own-task', '--iterations', 1, '--device', 'cpu', ...flags];
  const { code, stderr } = await gymlet([...train, '--out', join(scratchFolder(), 'run')]);
  expect(code, stderr).toBe(0);
});
