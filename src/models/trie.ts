/** The choices of a constrained reply, as a trie of tokens. */
import type { Reply, Target } from '../core/learner.ts';

type Choices = readonly (readonly number[])[];

export interface TrieNode {
  /** Of its edges. A fork has several, and a leaf none. */
  tokens: number[];
  children: TrieNode[];
  /** How deep the last fork lies from here. Beyond it every token is forced, and needs no model. */
  draws: number;
  /** At a leaf: the index of the choice that ends there. */
  choice?: number;
}

/** Most nodes are leaves, and they all share this. */
const NO_EDGES: never[] = [];

const newNode = (): TrieNode => ({ tokens: NO_EDGES, children: NO_EDGES, draws: 0, choice: undefined });

function countDraws(node: TrieNode): number {
  let below = 0;
  for (const child of node.children) below = Math.max(below, countDraws(child));
  return (node.draws = below > 0 || node.tokens.length > 1 ? below + 1 : 0);
}

function build(choices: Choices): TrieNode {
  if (choices.length === 0) throw new Error('There is nothing to choose from.');
  const root = newNode();
  choices.forEach((choice, index) => {
    let node = root;
    for (let depth = 0; depth < choice.length && node.choice === undefined; depth++) {
      let edge = node.tokens.indexOf(choice[depth]);
      if (node.tokens === NO_EDGES) {
        edge = 0;
        node.tokens = [choice[depth]];
        node.children = [newNode()];
      } else if (edge < 0) {
        edge = node.tokens.push(choice[depth]) - 1;
        node.children.push(newNode());
      }
      node = node.children[edge];
    }
    if (node.choice !== undefined || node.tokens.length) throw new Error('One choice starts another.');
    node.choice = index;
  });
  countDraws(root);
  return root;
}

/** Prompters keep their menus, so the same lists come again and again. */
const built = new WeakMap<Choices, TrieNode>();

export function trieOf(choices: Choices): TrieNode {
  let root = built.get(choices);
  if (!root) built.set(choices, (root = build(choices)));
  return root;
}

/** As the sampler would have given choice `index`, after a prompt of `start` tokens. Forks become targets. */
export function chosenReply(choices: Choices, index: number, start: number): Reply {
  const targets: Target[] = [];
  let node = trieOf(choices);
  choices[index].forEach((token, depth) => {
    if (node.tokens.length > 1) targets.push({ position: start + depth, allowed: node.tokens });
    node = node.children[node.tokens.indexOf(token)];
  });
  return { choice: index, tokens: [...choices[index]], targets };
}

interface TrieTable {
  /** By node. Node 0 has no edges, so a sequence that stands there generates freely. */
  allowed: number[][];
  /** For each edge, its token and the node that it leads to. */
  edges: number[];
  /** Where each of the given starts lies. */
  nodes: number[];
}

/** For the `sampleToken` kernel: the nodes that `depth` draws can reach. No start stands for free text. */
export function trieTable(starts: readonly (TrieNode | undefined)[], depth: number): TrieTable {
  const listed: TrieNode[] = [];
  const places = new Map<TrieNode, number>();
  function placeOf(node: TrieNode | undefined): number {
    if (!node?.draws) return 0;
    if (!places.has(node)) places.set(node, listed.push(node));
    return places.get(node)!;
  }
  const nodes = starts.map(placeOf);
  const edges: number[] = [];
  for (let level = 1, next = 0; level <= depth; level++) {
    for (const end = listed.length; next < end; next++) {
      const { tokens, children } = listed[next];
      tokens.forEach((token, i) => edges.push(token, level < depth ? placeOf(children[i]) : 0));
    }
  }
  return { allowed: [[], ...listed.map(({ tokens }) => tokens)], edges, nodes };
}
