/** Conversations to imitate, one in each row. A row of a task file is a conversation of one exchange. */
import { groupBy } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import { baseName } from '../../core/parse.ts';
import { columnsOf, isTrue, layoutFor, unusedColumns, type Columns } from '../questions/columns.ts';
import { LeftOut, RowFault } from '../questions/left-out.ts';
import { exchangeOf, isChat, turnsIn, withoutEndMarkers, type Turn } from '../questions/messages.ts';
import { questionsIn } from '../questions/read.ts';
import { hasAnswers, markedBad, systemText } from '../questions/rows.ts';
import { LIMITS, textOf } from '../questions/set.ts';
import type { GivenFiles } from '../questions/sheets.ts';
import { listOfNames } from '../tables/notes.ts';
import { firstSheet } from '../tables/open.ts';
import { textIn, withNestedColumns, type Sheet } from '../tables/sheet.ts';
import type { Demonstrations } from './settings.ts';

type Conversation = Demonstrations['conversations'][number];

interface Part {
  rows: { row: number; conversation: Conversation }[];
  notes: string[];
}

const EXAMPLE = '{"messages": [{"role": "user", "content": "…"}, {"role": "assistant", "content": "…"}]}';

/** What precedes a reply is its prompt, a system message or a tool's result included. */
function exchangesIn(turns: readonly Turn[]): Conversation {
  const exchanges: Conversation = [];
  let waiting: string[] = [];
  let isAsked = false;
  for (const [i, { role, content }] of turns.entries()) {
    isAsked ||= role === 'user';
    if (content.length > LIMITS.characters) {
      const most = `over ${LIMITS.characters.toLocaleString('en')} characters`;
      throw new RowFault(`a message of ${most}`, `, message ${i + 1} has ${most}. Shorten it.`);
    }
    if (role === 'assistant' ? i === 0 : role === 'tool' && !isAsked) {
      const remedy = `, message ${i + 1} cannot be used: it answers nothing. Put a user’s message before it.`;
      throw new RowFault('a message that answers nothing', remedy);
    }
    if (role !== 'assistant') waiting.push(content);
    else if (waiting.length === 0) exchanges.at(-1)!.reply += `\n${content}`;
    else {
      exchanges.push({ prompt: waiting.join('\n\n'), reply: content });
      waiting = [];
    }
  }
  if (waiting.length === 0 && exchanges.length > 0) return exchanges;
  throw new RowFault('having no last reply', ' does not end with the assistant’s reply. Add it, or remove the row.');
}

function turnsOf(cells: readonly unknown[], at: Columns): Turn[] {
  const prompt = cells[at.prompt[0]];
  const answer = cells[at.answer[0]];
  const asked = turnsIn(prompt) ?? [{ role: 'user', content: textIn(prompt) }];
  const written = withoutEndMarkers(textIn(answer));
  const reply: Turn[] = written && asked.at(-1)?.role !== 'assistant' ? [{ role: 'assistant', content: written }] : [];
  const turns = exchangeOf(asked, turnsIn(answer) ?? reply);
  const system = systemText(cells, at, []);
  return system && turns[0]?.content !== system ? [{ role: 'system', content: system }, ...turns] : turns;
}

function readChats(sheet: Sheet, at: Columns, leftOut: LeftOut): Part {
  const rows = sheet.rows.flatMap(({ row, cells }) => {
    if (at.verdict.length > 0 && !isTrue(cells[at.verdict[0]])) {
      leftOut.add(row, markedBad(sheet, at));
      return [];
    }
    const conversation = leftOut.attempt(row, () => exchangesIn(turnsOf(cells, at)));
    return conversation ? { row, conversation } : [];
  });
  const used = { ...at, context: [], options: [], accepted: [], tests: [], kind: [], split: [] };
  const unused = unusedColumns(sheet, used).map((place) => sheet.columns[place]);
  return { rows, notes: unused.length > 0 ? [`Columns not used: ${listOfNames(unused)}.`] : [] };
}

function readTasks(sheet: Sheet): Part {
  const { questions, notes } = questionsIn(sheet);
  const rows = questions.map((question) => ({
    row: question.row,
    conversation: [{ prompt: textOf(question), reply: question.answer }],
  }));
  return { rows, notes };
}

export function readDemonstrations({ files: [file] }: GivenFiles): Demonstrations {
  const sheet = withNestedColumns(firstSheet(file, layoutFor({})));
  const leftOut = new LeftOut(sheet.source, sheet.rows.length);
  // One file may mix forms, so rows are read together that hold their messages in the same column.
  const forms = groupBy(sheet.rows, ({ cells }) => cells.findIndex(isChat));
  const parts = [...forms].map(([chatColumn, rows]): Part => {
    const alike = { ...sheet, rows, notes: [] };
    const at = columnsOf(alike, {});
    if (chatColumn >= 0 && at.prompt.length > 0) return readChats(alike, at, leftOut);
    if (at.prompt.length > 0 && hasAnswers(alike, at)) return readTasks(alike);
    const fault = new RowFault('being no conversation', ` is not a conversation. Write it like ${EXAMPLE}.`);
    for (const { row } of rows) leftOut.addFault(row, fault);
    return { rows: [], notes: [] };
  });
  const rows = parts.flatMap((part) => part.rows).sort((a, b) => a.row - b.row);
  const notes = [...new Set([...sheet.notes, ...parts.flatMap((part) => part.notes), ...leftOut.notes])];
  if (rows.length === 0) {
    throw new InputError(
      [`${file.name} has no conversations.`, ...notes, `Write one a line, like ${EXAMPLE}.`].join(' '),
    );
  }
  const conversations = rows.map(({ conversation }) => conversation);
  return { source: baseName(file.name), conversations, ...(notes.length > 0 && { notes }) };
}
