/**
 * The numeric operations, each written twice: gpu/wgsl and wasm/assembly. Both back ends build their calls from this
 * table, and a Wasm function takes its arguments in the table's order. Matrices are row-major.
 */

/** `out` tensors may be read too. Tensors hold f32, or i32 where the kind ends in `Ints`. */
export type ArgumentKind = 'in' | 'inInts' | 'out' | 'outInts' | 'int' | 'float';
export type Signature = Record<string, ArgumentKind>;

const HEADS = { heads: 'int', kvHeads: 'int', headSize: 'int' } as const;

/**
 * Where a pass's `tables` describe its queries. A span is three numbers: the query's row in qkv, where in `tables` the
 * rows of its keys are listed, and how many of those it sees. A block is two: its first query, and how many it has, at
 * most QUERY_BLOCK, all with one list. Each list of keys is followed by at least three more valid rows.
 */
const QUERIES = { spansAt: 'int', queries: 'int', blocksAt: 'int', blocks: 'int' } as const;
export const QUERY_BLOCK = 4;

/** `tokenLoss` takes an index into this as its `kind`. */
export const LOSS_KINDS = ['crossEntropy', 'clipped', 'givenGradient'] as const;
/** It reads these per target, in this order. */
export const LOSS_INPUTS = ['weight', 'advantage', 'samplerLogprob', 'referenceLogprob', 'givenSlope'] as const;
/** And writes these. */
export const LOSS_OUTPUTS = ['logprob', 'entropy', 'loss', 'kl', 'clipped'] as const;

/**
 * How a frozen matrix is stored. The 16-bit kinds lie two to an element, which needs no shader-f16. Q8 and Q4 have
 * blocks of 32 numbers: an element with the step and the lowest value in bf16, and then the codes. A number is
 * lowest + step · code. Q4's sixteen bytes hold the first sixteen codes in their lower halves.
 */
export const FORMATS = ['F32', 'BF16', 'F16', 'Q8', 'Q4'] as const;
export type Format = (typeof FORMATS)[number];
export type FloatFormat = Exclude<Format, 'Q8' | 'Q4'>;

const HEADS_SHAPE = { rows: 'int', ...HEADS, epsilon: 'float' } as const;

export const SIGNATURES = {
  fill: { out: 'out', count: 'int', value: 'float' },

  copy: { source: 'in', out: 'out', count: 'int' },

  /** out += rate · (source − out) */
  blend: { source: 'in', out: 'out', count: 'int', rate: 'float' },

  /** out[i] = source[indices[i]], by rows. */
  gatherRows: { source: 'in', indices: 'inInts', out: 'out', rows: 'int', width: 'int' },

  /** out[i] = table[ids[i] - first], for the ids among the table's `count` rows. `format` indexes FORMATS. */
  embed: {
    table: 'inInts',
    ids: 'inInts',
    out: 'out',
    rows: 'int',
    width: 'int',
    first: 'int',
    count: 'int',
    format: 'int',
  },

  /** Adds `bias` to each row. */
  addBias: { bias: 'in', out: 'out', rows: 'int', width: 'int' },

  /** out[targets[i]] += the rows of source in list i. Targets differ, so it needs no atomics and has one order. */
  scatterAddRows: {
    source: 'in',
    targets: 'inInts',
    starts: 'inInts',
    items: 'inInts',
    out: 'out',
    rows: 'int',
    width: 'int',
  },

  /**
   * out[m, n] = scale · a[m, k] · b[k, n], added to out if `accumulate`. Strides allow either side to be transposed, and
   * offsets let a and out be some columns of a wider matrix. b is in FORMATS[format].
   */
  matmul: {
    a: 'in',
    b: 'inInts',
    out: 'out',
    m: 'int',
    n: 'int',
    k: 'int',
    aStrideM: 'int',
    aStrideK: 'int',
    bStrideK: 'int',
    bStrideN: 'int',
    accumulate: 'int',
    aOffset: 'int',
    outOffset: 'int',
    outStride: 'int',
    format: 'int',
    scale: 'float',
  },

  /** `scale` keeps each row's 1 / rms for the backward pass. */
  rmsNorm: { x: 'in', weight: 'in', out: 'out', scale: 'out', rows: 'int', width: 'int', epsilon: 'float' },

  /** Adds to dx. */
  rmsNormBackward: { x: 'in', weight: 'in', scale: 'in', dOut: 'in', dx: 'out', rows: 'int', width: 'int' },

  /** Adds to dWeight. */
  rmsNormWeightGradient: { x: 'in', scale: 'in', dOut: 'in', dWeight: 'out', rows: 'int', width: 'int' },

  /** RMSNorm of each query and key head; values are copied. `weight` is the queries', then the keys'. */
  headNorm: { qkv: 'in', weight: 'in', out: 'out', ...HEADS_SHAPE },

  /** Turns the output's gradient into the input's, in place. */
  headNormBackward: { qkv: 'in', weight: 'in', gradient: 'out', ...HEADS_SHAPE },

  /** A row of gateUp is `width` gates, then `width` values. */
  swiglu: { gateUp: 'in', out: 'out', rows: 'int', width: 'int' },

  swigluBackward: { gateUp: 'in', dOut: 'in', dGateUp: 'out', rows: 'int', width: 'int' },

  /**
   * Rotates the queries and keys of each row in place, pairing halves as Hugging Face does. A row of `angles` is cosines,
   * then sines. `tables` begins with two numbers a row: its position, and its row in a cache. Direction -1 undoes the
   * rotation, which is also its backward pass.
   */
  rope: { angles: 'in', tables: 'inInts', qkv: 'out', rows: 'int', ...HEADS, direction: 'float' },

  /** As `rope`, and copies the keys and values to the cache. */
  ropeAndCache: { angles: 'in', tables: 'inInts', qkv: 'out', cache: 'out', rows: 'int', ...HEADS },

  /** A row of `keys` ends with keys, then values, so it can be qkv itself (training) or the cache (sampling). */
  attention: {
    qkv: 'in',
    keys: 'in',
    tables: 'inInts',
    out: 'out',
    logSumExp: 'out',
    keyStride: 'int',
    ...QUERIES,
    ...HEADS,
  },

  /** From `rangesAt` on, each row has the first query that sees it and the one after the last. dQkv must be zero. */
  attentionBackward: {
    qkv: 'in',
    tables: 'inInts',
    attended: 'in',
    logSumExp: 'in',
    dOut: 'in',
    dQkv: 'out',
    rows: 'int',
    rangesAt: 'int',
    ...QUERIES,
    ...HEADS,
  },

  /** The softmax runs over list i of allowed tokens, or over all if it is empty. dLogits must be zero. */
  tokenLoss: {
    logits: 'in',
    tokens: 'inInts',
    starts: 'inInts',
    allowed: 'inInts',
    inputs: 'in',
    outputs: 'out',
    dLogits: 'out',
    rows: 'int',
    vocabulary: 'int',
    kind: 'int',
    temperature: 'float',
    clipLow: 'float',
    clipHigh: 'float',
    dualClip: 'float',
    entropyWeight: 'float',
    klWeight: 'float',
  },

  /** PPO's clipped squared error, halved. A row of `inputs` is the weight, the target, the old value and the clip. */
  valueLoss: { values: 'in', inputs: 'in', losses: 'out', dValues: 'out', rows: 'int' },

  /**
   * Draws a token per row among the edges of its trie node, from row `sources[row]` of the logits, and moves it along
   * that edge. Edge e has the column `allowed[e]`, and a row of `edges` is its token and the node that it leads to. A node
   * without edges draws from all tokens and stays. `draws` enters with a uniform number per row and leaves with the
   * log-probability.
   */
  sampleToken: {
    logits: 'in',
    sources: 'inInts',
    starts: 'inInts',
    allowed: 'inInts',
    edges: 'inInts',
    nodes: 'outInts',
    tokens: 'outInts',
    draws: 'out',
    rows: 'int',
    vocabulary: 'int',
    temperature: 'float',
  },

  /** Partial sums, which add up to the sum of squares. */
  sumSquares: { x: 'in', partials: 'out', count: 'int', parts: 'int' },

  /** Only the first `decayed` weights decay. Leaves the gradient zero. */
  adamW: {
    weights: 'out',
    gradient: 'out',
    moment1: 'out',
    moment2: 'out',
    count: 'int',
    decayed: 'int',
    gradientScale: 'float',
    learningRate: 'float',
    beta1: 'float',
    beta2: 'float',
    correction1: 'float',
    correction2: 'float',
    weightDecay: 'float',
  },
} as const satisfies Record<string, Signature>;

/** Not at all; by 1 / (sd + ε); by N / (N − 1), which leaves a value out of its own mean; by 1 / √(variance + ε). */
export const SCALINGS = ['none', 'spread', 'leaveOneOut', 'whiten'] as const;
export const SET_FUNCTIONS = ['max', 'softmax', 'concave'] as const;

/** These exist in WGSL only. On the CPU, credit comes from the plain functions in algorithms/. */
export const CREDIT_SIGNATURES = {
  /** Within each run of steps, out[t] = signal[t] + gamma · out[t + 1]; a step flagged in `cuts` ignores what follows. */
  discount: { signal: 'in', cuts: 'inInts', starts: 'inInts', out: 'out', runs: 'int', gamma: 'float' },

  /** Generalised advantage estimation within each run of steps. The value after a run's last step is 0. */
  gae: { rewards: 'in', values: 'in', starts: 'inInts', out: 'out', runs: 'int', gamma: 'float', lambda: 'float' },

  /** 1 for every step of a run whose rewards add up to more than `threshold`, and 0 for the others. */
  acceptRuns: { rewards: 'in', starts: 'inInts', out: 'out', runs: 'int', threshold: 'float' },

  /**
   * out[i] = Σ_k weights[k] · (f(its group's rewards[·, k]) - f(the same without i)). `setFunction` indexes
   * SET_FUNCTIONS, and gains[c] is what hit c + 1 adds. A group of one gets 0. `out` must be zero.
   */
  setGains: {
    rewards: 'in',
    weights: 'in',
    gains: 'in',
    starts: 'inInts',
    items: 'inInts',
    out: 'out',
    groups: 'int',
    functions: 'int',
    setFunction: 'int',
    gainCount: 'int',
    temperature: 'float',
  },

  /** out[i] = values[i] - penalties[i] - its pool's mean, scaled by SCALINGS[scaling]. A pool of one may `keepLone`. */
  centrePools: {
    values: 'in',
    penalties: 'in',
    starts: 'inInts',
    items: 'inInts',
    out: 'out',
    pools: 'int',
    scaling: 'int',
    keepLone: 'int',
    epsilon: 'float',
  },
} as const satisfies Record<string, Signature>;

/** How a hardware GPU carries out products and attention. */
export const HARDWARE_SIGNATURES = {
  /** With a workgroup for each block of queries, or of keys. */
  blockAttention: SIGNATURES.attention,
  blockAttentionBackward: SIGNATURES.attentionBackward,

  /** As `matmul`, with a result for each `slabDepth` steps of the sum. */
  tiledMatmul: { ...SIGNATURES.matmul, slabDepth: 'int' },

  addSlabs: {
    slabs: 'in',
    out: 'out',
    m: 'int',
    n: 'int',
    count: 'int',
    accumulate: 'int',
    outOffset: 'int',
    outStride: 'int',
  },
} as const satisfies Record<string, Signature>;

/** Each workgroup of `matvec` reads its weights again for every four rows, and computes LoRA's narrow product itself. */
export const MATVEC_LIMITS = { rows: 32, rank: 32 };
/** A row's activations must fit a workgroup's memory. */
export const NARROW_LIMITS = { width: 128, hidden: 512 };

/** Several kernels in one, for sampling on a hardware GPU. Where a flag is 0, its tensor is any other that is only read. */
export const FUSED_SIGNATURES = {
  /**
   * For few rows: an RMSNorm or SwiGLU of x, its product with b, which is rows `first` to `first + count` of a matrix,
   * a bias, and up to three LoRA updates. Each of those covers some outputs, and has its two matrices in `adapter`.
   * `inputs` is a multiple of 4.
   */
  matvec: {
    x: 'in',
    normWeight: 'in',
    b: 'inInts',
    bias: 'in',
    adapter: 'in',
    out: 'out',
    rows: 'int',
    inputs: 'int',
    outputs: 'int',
    first: 'int',
    count: 'int',
    format: 'int',
    isNormed: 'int',
    isGated: 'int',
    hasBias: 'int',
    accumulate: 'int',
    epsilon: 'float',
    rank: 'int',
    scale: 'float',
    ...({ first0: 'int', count0: 'int', down0: 'int', up0: 'int' } as const),
    ...({ first1: 'int', count1: 'int', down1: 'int', up1: 'int' } as const),
    ...({ first2: 'int', count2: 'int', down2: 'int', up2: 'int' } as const),
  },

  /**
   * All that a narrow model does to a row between two attentions: the end of one layer, and the next one's rotated and
   * cached qkv. The first stage begins with the embedding of the ids in `indices`. The last ends with logits, for the rows
   * of x in `indices`. The numbers that end in `At` are places in `weights`.
   */
  narrowStage: {
    weights: 'in',
    indices: 'inInts',
    attended: 'in',
    angles: 'in',
    tables: 'inInts',
    x: 'out',
    out: 'out',
    cache: 'out',
    width: 'int',
    hidden: 'int',
    ...HEADS_SHAPE,
    isFirst: 'int',
    isLast: 'int',
    embeddingAt: 'int',
    attentionOutAt: 'int',
    mlpNormAt: 'int',
    gateUpAt: 'int',
    downAt: 'int',
    nextNormAt: 'int',
    nextAt: 'int',
    outputs: 'int',
  },
} as const satisfies Record<string, Signature>;

export type FusedKernelName = keyof typeof FUSED_SIGNATURES;
export type KernelName = keyof typeof SIGNATURES;

/** `length` 32-bit elements of a block of device memory. */
export interface Tensor {
  readonly block: number;
  readonly offset: number;
  readonly length: number;
}

export type AllSignatures = typeof SIGNATURES &
  typeof CREDIT_SIGNATURES &
  typeof HARDWARE_SIGNATURES &
  typeof FUSED_SIGNATURES;

export type Arguments<K extends keyof AllSignatures> = {
  [Name in keyof AllSignatures[K]]: AllSignatures[K][Name] extends 'int' | 'float' ? number : Tensor;
};

/** What a call may say of its cost, where its numbers do not tell. No kernel reads it. */
export interface CostHints {
  /** For attention: the keys that each of its queries sees, added up. */
  pairs?: number;
}
