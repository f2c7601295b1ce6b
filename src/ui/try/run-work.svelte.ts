import { chatSettingsFor } from '../../models/chat/settings.ts';
import { chatRoles } from '../../training/config/roles.ts';
import type { Access } from '../../workers/browser-platform.ts';
import { access } from '../state/access.svelte.ts';
import type { RunRecord } from '../state/run-record.svelte.ts';
import { services } from '../state/services.ts';
import { Work, type Model, type Report } from './work.svelte.ts';

/** Work for a run's agent. Asking needs only the policy's model, and playing the environment's too. */
export class RunWork extends Work {
  constructor(private readonly purpose: 'asking' | 'playing') {
    super(() => services().agents.cancel(purpose));
  }

  start<T>(
    { config, kind }: RunRecord,
    job: (given: Access, report: Report) => Promise<T>,
    take: (result: T) => void,
  ): Promise<boolean> {
    const roles = chatRoles(config, 'play').filter((role) => role === 'policy' || this.purpose === 'playing');
    const models: Model[] = roles.map((role) => chatSettingsFor(config, role));
    if (kind === 'pretrained') models.push({ provider: 'engine', model: config.pretrained.model });
    // Playing loads a copy of its own.
    if (this.purpose === 'playing') void services().agents.rest();
    return this.perform(models, (report) => job(access.plain, report), take);
  }
}
