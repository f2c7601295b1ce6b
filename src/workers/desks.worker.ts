import { expose } from 'comlink';
import { AdapterDesk } from './adapter-desk.ts';
import { ModelDesk } from './model-desk.ts';
import { RunDesk } from './run-desk.ts';
import { playShipped } from './shipped-agent.ts';

const desks = {
  models: new ModelDesk(),
  adapters: new AdapterDesk(),
  runs: new RunDesk(),
  shipped: { play: playShipped },
};
export type Desks = typeof desks;

expose(desks);
