/** The check that `auto` makes, afresh and in full, for a report. */
import { messageOf } from '../core/errors.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { Device } from '../kernels/device.ts';
import { parseBaseConfig } from '../models/pretrained/base-config.ts';
import { presetConfig } from '../training/config/presets.ts';
import { DeviceCheck, verdictOnResults, verdictOnSpeed, type DeviceHost } from '../training/devices/check.ts';
import { loraWork, tinyWork } from '../training/devices/demand.ts';
import { agrees, TOLERANCE } from '../training/devices/results.ts';
import type { Work } from '../training/devices/speed.ts';
import type { CheckReport } from './report.ts';
import { REAL_SHAPES } from './work.ts';

async function presetWorks(quick: boolean): Promise<Record<string, Work>> {
  if (quick) return { 'alfworld-quick': await tinyWork(presetConfig('alfworld-quick'), 'train') };
  const base = parseBaseConfig(REAL_SHAPES['SmolLM2-135M'], 'The benchmark');
  return {
    'alfworld-small': await tinyWork(presetConfig('alfworld-small'), 'train'),
    'smollm-lora': await loraWork(presetConfig('smollm-lora'), 'train', base),
  };
}

async function fill(report: CheckReport, check: DeviceCheck, quick: boolean): Promise<void> {
  report.machine = check.machine;
  // A driver may have been mended, or an earlier check made while the machine was busy.
  await check.memory.forgetAll();
  const gaps = await check.gaps();
  report.results = gaps.map((gap) => ({ ...gap, agrees: agrees(gap) }));
  const refusal = verdictOnResults(gaps);
  report.summary = refusal?.why ?? `The GPU’s results are within ${TOLERANCE} of the CPU’s.`;
  for (const [preset, work] of Object.entries(await presetWorks(quick))) {
    const seconds = await check.seconds(work);
    report.speeds.push({ preset, ...seconds, takes: (refusal ?? verdictOnSpeed(seconds)).kind });
  }
}

/** It does not throw: a GPU's failure is what a report is for. The choice `gpu` checks a software adapter too. */
export async function reportCheck(choice: DeviceChoice, host: DeviceHost, quick: boolean): Promise<CheckReport> {
  const report: CheckReport = { machine: host.system, summary: '', results: [], speeds: [] };
  if (choice === 'cpu') return { ...report, summary: 'No GPU was checked, because the device is set to cpu.' };
  const opened: Device[] = [];
  try {
    opened.push(await host.open(choice));
    const [gpu] = opened;
    if (gpu.kind === 'cpu') {
      return { ...report, summary: gpu.gpuFault ?? 'There is no hardware GPU to check, so auto takes the CPU.' };
    }
    opened.push(await host.open('cpu'));
    await fill(report, await DeviceCheck.of(gpu, opened[1], host), quick);
  } catch (error) {
    report.summary = `The check could not finish. ${messageOf(error)}`;
  } finally {
    for (const device of opened) device.close();
  }
  return report;
}
