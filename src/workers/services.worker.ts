import { expose } from 'comlink';
import { AdapterService } from './adapter-service.ts';
import { AgentService } from './agent-service.ts';
import { ModelService } from './model-service.ts';
import { RunService } from './run-service.ts';
import { playShipped } from './shipped-agent.ts';

const services = {
  models: new ModelService(),
  adapters: new AdapterService(),
  agents: new AgentService(),
  runs: new RunService(),
  shipped: { play: playShipped },
};
export type Services = typeof services;

expose(services);
