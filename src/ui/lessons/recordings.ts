import type { Recording } from '../../lessons/recording.ts';

export async function fetchRecording(name: string): Promise<Recording> {
  const response = await fetch(`./lessons/${name}.json`).catch(() => undefined);
  if (!response?.ok) throw new Error('The recording could not be loaded. Check the connection, and reload the page.');
  return response.json();
}
