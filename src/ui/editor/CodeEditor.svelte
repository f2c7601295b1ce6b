<script lang="ts">
  import { autocompletion } from '@codemirror/autocomplete';
  import { indentWithTab } from '@codemirror/commands';
  import { javascript } from '@codemirror/lang-javascript';
  import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
  import { lintGutter, setDiagnostics } from '@codemirror/lint';
  import { keymap } from '@codemirror/view';
  import { tags } from '@lezer/highlight';
  import { basicSetup, EditorView } from 'codemirror';
  import { onMount } from 'svelte';
  import type { TypeFault } from './type-checker.ts';
  import { completeByTypes } from './type-help.ts';

  interface Props {
    code: string;
    change: (code: string) => void;
    problem?: { line?: number; message: string };
    typeFaults: TypeFault[];
  }
  const { code, change, problem, typeFaults }: Props = $props();

  const COLOURS = HighlightStyle.define([
    { tag: tags.keyword, color: 'light-dark(#8a2a9c, #e0a3f0)' },
    { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
    { tag: tags.string, color: 'light-dark(#0b6b45, #7fd9b0)' },
    { tag: [tags.number, tags.bool], color: 'light-dark(#9c4400, #ffb877)' },
    { tag: tags.typeName, color: 'var(--gold)' },
    { tag: tags.function(tags.variableName), color: 'var(--accent)' },
  ]);
  const wash = (share: number): string => `color-mix(in srgb, var(--gain) ${share}%, transparent) !important`;
  const LOOK = EditorView.theme({
    '&': { height: '100%', fontSize: '0.82rem' },
    '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.5' },
    '.cm-gutters, .cm-panels, .cm-tooltip': { background: 'var(--sunken)', color: 'var(--muted)', border: 'none' },
    '.cm-activeLine, .cm-activeLineGutter': { background: wash(7) },
    '.cm-selectionBackground, .cm-selectionMatch': { background: wash(25) },
    '.cm-completionInfo': { whiteSpace: 'pre-wrap' },
    '.cm-cursor': { borderColor: 'var(--text)' },
    '.cm-lintRange-error': { backgroundColor: 'var(--danger-wash)' },
  });

  let host: HTMLDivElement;
  let view = $state.raw<EditorView>();

  export function showLine(number: number): void {
    const { doc } = view!.state;
    view!.dispatch({ selection: { anchor: doc.line(Math.min(number, doc.lines)).from }, scrollIntoView: true });
    view!.focus();
  }

  onMount(() => {
    view = new EditorView({
      parent: host,
      doc: code,
      extensions: [
        basicSetup,
        keymap.of([indentWithTab]),
        javascript({ typescript: true }),
        autocompletion({ override: [completeByTypes] }),
        syntaxHighlighting(COLOURS),
        lintGutter(),
        LOOK,
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': 'Plugin code', tabindex: '0' }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          // Sending another tab's edit back would undo what has been typed there since.
          if (docChanged && state.doc.toString() !== code) change(state.doc.toString());
        }),
      ],
    });
    return () => view!.destroy();
  });

  $effect(() => {
    if (view && code !== view.state.doc.toString()) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: code } });
    }
  });

  $effect(() => {
    if (!view) return;
    const { doc } = view.state;
    const line = problem?.line && doc.line(Math.min(problem.line, doc.lines));
    const found = line ? [{ from: line.from, to: line.to, severity: 'error' as const, message: problem.message }] : [];
    const warnings = typeFaults.filter(({ to }) => to <= doc.length);
    view.dispatch(
      setDiagnostics(view.state, [...found, ...warnings.map((fault) => ({ ...fault, severity: 'warning' as const }))]),
    );
  });
</script>

<div bind:this={host}></div>

<style>
  div {
    height: clamp(20rem, 100vh - 18rem, 50rem);
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: 0.55rem;
  }
  div:focus-within {
    border-color: var(--accent);
  }
</style>
