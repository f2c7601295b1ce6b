import { expose } from 'comlink';
import { AdapterDesk } from './adapter-service.ts';
import { ModelDesk } from './model-service.ts';
import { RunDesk } from './run-service.ts';
import { playShipped } from './shipped-agent.ts';

const desks = {
  models: new ModelDesk(),
  adapters: new AdapterDesk(),
  runs: new RunDesk(),
  shipped: { play: playShipped },
};
export type Desks = typeof desks;

expose(desks);
