import { expose } from 'comlink';
import { AdapterDesk } from './adapter-desk.ts';
import { ModelDesk } from './model-desk.ts';
import { RunDesk } from './run-desk.ts';

const desks = { models: new ModelDesk(), adapters: new AdapterDesk(), runs: new RunDesk() };
export type Desks = typeof desks;

expose(desks);
