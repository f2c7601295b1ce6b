import { expose } from 'comlink';
import { benchmarkConfig, leastSecondsFor, measureRow, type BenchmarkSetup } from '../benchmark/benchmark.ts';
import { reportCheck } from '../benchmark/device-check.ts';
import { webLlmPeer, webLlmReply } from '../benchmark/peers/webllm.ts';
import { profileIterations, type Table } from '../benchmark/profile.ts';
import type { CheckReport, WebLlmReport } from '../benchmark/report.ts';
import type { Row, RowName } from '../benchmark/rows.ts';
import { webPeers } from '../benchmark/web-peers.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { ChatSettings } from '../models/chat/settings.ts';
import { WebLlmChat } from '../models/webllm/webllm-chat.ts';
import { pageDevices, withBrowserResources } from './browser-resources.ts';
import { spawnWebLlm } from './webllm-worker.ts';

export interface Request {
  device: DeviceChoice;
  rows: RowName[];
  quick: boolean;
  profile: boolean;
  webLlm: boolean;
}

export type Finding =
  | { check: CheckReport }
  | { webLlm: WebLlmReport }
  | { device: string }
  | { row: Row }
  | { tables: Table[] }
  | { text: string; isRemark?: boolean };

async function benchmark(request: Request, report: (finding: Finding) => void): Promise<void> {
  const { quick } = request;
  const say: BenchmarkSetup['say'] = (text, isRemark) => report({ text, isRemark });
  const openWebLlm = (settings: ChatSettings): Promise<WebLlmChat> =>
    WebLlmChat.open(spawnWebLlm, settings.model, settings, { report: ({ text }) => say(text) });
  say('Checking the GPU against the CPU');
  await report({ check: await reportCheck(request.device, pageDevices(), quick) });
  // Before the rows, so that a report has it even if they fail.
  if (request.webLlm) {
    say('Asking WebLLM');
    await report({ webLlm: await webLlmReply(openWebLlm) });
  }
  await withBrowserResources(request.device, async (resources) => {
    await report({ device: resources.device.description });
    const peers = await webPeers(
      resources.device.kind === 'gpu' ? navigator.gpu : undefined,
      leastSecondsFor(quick),
      say,
    );
    if (request.webLlm) peers.push(webLlmPeer(openWebLlm));
    for (const name of request.rows) await report({ row: await measureRow({ resources, peers, quick, say }, name) });
    if (!request.profile) return;
    say('Profiling an iteration');
    await report({ tables: await profileIterations(resources, benchmarkConfig(quick), quick ? 1 : 5) });
  });
}
export type Benchmark = typeof benchmark;

expose(benchmark);
