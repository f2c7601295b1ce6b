import { expose } from 'comlink';
import { AdapterDesk } from './adapter-desk.ts';
import { ModelDesk } from './model-desk.ts';

const desks = { models: new ModelDesk(), adapters: new AdapterDesk() };
export type Desks = typeof desks;

expose(desks);
