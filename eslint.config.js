import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const ENGINE = ['core', 'kernels', 'models', 'prompting', 'algorithms'];
const SHARED = [...ENGINE, 'envs', 'answering', 'plugins', 'training', 'benchmark', 'workers'];

/** The folders of src/ that each may import from, besides itself. */
const MAY_IMPORT = {
  core: [],
  envs: ['core'],
  kernels: ['core'],
  models: ['core', 'kernels'],
  prompting: ['core', 'models'],
  algorithms: ['core', 'kernels', 'models', 'prompting'],
  plugins: ['core', 'algorithms', 'envs'],
  answering: ['core', 'kernels', 'models', 'prompting', 'envs'],
  training: [...ENGINE, 'envs', 'answering', 'plugins'],
  lessons: [...ENGINE, 'envs', 'training'],
  benchmark: [...ENGINE, 'training'],
  workers: [...ENGINE, 'envs', 'answering', 'plugins', 'training', 'benchmark'],
  api: [...ENGINE, 'envs', 'answering', 'plugins', 'training'],
  ui: [...SHARED, 'lessons', 'api'],
  cli: [...SHARED, 'api'],
};

const importDirection = Object.entries(MAY_IMPORT).map(([layer, allowed]) => {
  const banned = Object.keys(MAY_IMPORT).filter((other) => other !== layer && !allowed.includes(other));
  // A selector cannot hold a slash, hence \x2f.
  const pattern = `(\\.\\.|src)\\x2f(${banned.join('|')})\\x2f${layer === 'cli' ? '' : '|^node:'}`;
  const selector = `:matches(ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration)[source.value=/${pattern}/]`;
  const message = `Imports point one way: ${layer} may use ${allowed.join(', ') || 'no other folder'}. Only cli may use Node.`;
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-syntax': ['error', { selector, message }] } };
});

export default defineConfig(
  { ignores: ['dist', 'runs', '.venv'] },
  js.configs.recommended,
  typescript.configs.recommended,
  svelte.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  { files: ['**/*.svelte', '**/*.svelte.ts'], languageOptions: { parserOptions: { parser: typescript.parser } } },
  {
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      curly: ['error', 'multi-line'],
      'no-eval': 'error',
      'no-new-func': 'error',
    },
  },
  importDirection.map((config) => ({ ...config, ignores: ['**/*.{wgsl,css,json}'] })),
);
