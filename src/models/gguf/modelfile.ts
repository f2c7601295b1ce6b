/** Ollama's recipe for a model. Ollama reads Go's templates, and not the Jinja one in the GGUF file. */
import type { ChatTokenizer, StandingPrompt } from '../pretrained/chat-tokenizer.ts';

export const GGUF_FILE = 'model.gguf';

/** As a Go string with no quote inside it, so that no text can end the Modelfile's own quotes. */
const quoted = (text: string): string =>
  `"${JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\(["\\])/g, (escape, mark) => (mark === '"' ? '\\u0022' : escape))}"`;

const literal = (text: string): string => (text ? `{{ ${quoted(text)} }}` : '');

function goTemplate({ frame }: ChatTokenizer, { system, before, after }: StandingPrompt): string {
  return [
    `${literal(frame.beforeSystem)}{{ or .System ${quoted(system)} }}{{ $replied := false }}`,
    '{{- range .Messages }}{{ if eq .Role "user" }}',
    `{{- if $replied }}${literal(frame.beforeLaterUser)}{{ else }}${literal(frame.beforeFirstUser + before)}{{ end }}`,
    `{{- .Content }}${literal(after + frame.beforeReply)}`,
    '{{- else if eq .Role "assistant" }}{{ .Content }}{{ $replied = true }}{{ end }}{{ end }}',
  ].join('\n');
}

export interface Decoding {
  context: number;
  maxReplyTokens?: number;
}

/** It decodes greedily. A Modelfile cannot escape a quote, so instructions that have one stand in the template alone. */
export function modelfile(
  tokenizer: ChatTokenizer,
  prompt: StandingPrompt,
  { context, maxReplyTokens }: Decoding,
): string {
  const lines = [
    `FROM ./${GGUF_FILE}`,
    `TEMPLATE """${goTemplate(tokenizer, prompt)}"""`,
    prompt.system && !prompt.system.includes('"') && `SYSTEM """${prompt.system}"""`,
    'PARAMETER temperature 0',
    'PARAMETER repeat_penalty 1',
    `PARAMETER num_ctx ${context}`,
    maxReplyTokens && `PARAMETER num_predict ${maxReplyTokens}`,
  ];
  return `${lines.filter(Boolean).join('\n')}\n`;
}
