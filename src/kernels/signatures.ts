/**
 * The numeric operations, each written twice: gpu/wgsl and wasm/assembly. Both back ends build their calls from this
 * table, and a Wasm function takes its arguments in the table's order. Matrices are row-major.
 */

/** `out` tensors may be read too. Tensors hold f32, or i32 where the kind ends in `Ints`. */
export type ArgumentKind = 'in' | 'inInts' | 'out' | 'outInts' | 'int' | 'float';
export type Signature = Record<string, ArgumentKind>;

const ATTENTION_SHAPE = { queries: 'int', heads: 'int', kvHeads: 'int', headSize: 'int' } as const;

/** `tokenLoss` reads these per target, in this order. */
export const LOSS_INPUTS = ['weight', 'advantage', 'samplerLogprob', 'referenceLogprob'] as const;
/** And writes these. */
export const LOSS_OUTPUTS = ['logprob', 'entropy', 'loss', 'kl', 'clipped'] as const;

/** How a frozen matrix is stored. The 16-bit kinds lie two to an element, which needs no shader-f16. */
export const FORMATS = ['F32', 'BF16', 'F16'] as const;
export type Format = (typeof FORMATS)[number];

const HEADS_SHAPE = { rows: 'int', heads: 'int', kvHeads: 'int', headSize: 'int', epsilon: 'float' } as const;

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
   * Rotates the first `heads` heads of each row in place, pairing halves as Hugging Face does. A row of `angles` is
   * cosines, then sines. Direction -1 undoes it, which is also its backward pass.
   */
  rope: {
    angles: 'in',
    positions: 'inInts',
    x: 'out',
    rows: 'int',
    stride: 'int',
    heads: 'int',
    headSize: 'int',
    direction: 'float',
  },

  /** cache[cacheRows[i]] = the last `width` columns of qkv[i]. */
  storeKeys: { qkv: 'in', cacheRows: 'inInts', cache: 'out', rows: 'int', stride: 'int', width: 'int' },

  /**
   * A span is three numbers: the query's row in qkv, its first row in `keys`, and how many keys it sees. A row of `keys`
   * ends with keys, then values, so it can be qkv itself (training) or the cache (sampling).
   */
  attention: {
    qkv: 'in',
    keys: 'in',
    spans: 'inInts',
    out: 'out',
    logSumExp: 'out',
    keyStride: 'int',
    ...ATTENTION_SHAPE,
  },

  /** `queryRanges` holds, for each row, the first query that sees it and the one after the last. dQkv must be zero. */
  attentionBackward: {
    qkv: 'in',
    spans: 'inInts',
    queryRanges: 'inInts',
    attended: 'in',
    logSumExp: 'in',
    dOut: 'in',
    dQkv: 'out',
    rows: 'int',
    ...ATTENTION_SHAPE,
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
    clipped: 'int',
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
   * Draws a token per row among the edges of its trie node, and moves it along that edge; edge e leads to node
   * `children[e]`. A node without edges draws from all tokens and stays. `draws` enters with a uniform number per row
   * and leaves with the log-probability.
   */
  sampleToken: {
    logits: 'in',
    starts: 'inInts',
    allowed: 'inInts',
    children: 'inInts',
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

/** How the GPU carries out some matrix products. */
export const PRODUCT_SIGNATURES = {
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

export type KernelName = keyof typeof SIGNATURES;

/** `length` 32-bit elements of a block of device memory. */
export interface Tensor {
  readonly block: number;
  readonly offset: number;
  readonly length: number;
}

export type AllSignatures = typeof SIGNATURES & typeof CREDIT_SIGNATURES & typeof PRODUCT_SIGNATURES;

export type Arguments<K extends keyof AllSignatures> = {
  [Name in keyof AllSignatures[K]]: AllSignatures[K][Name] extends 'int' | 'float' ? number : Tensor;
};

/** What a call may say of its cost, where its numbers do not tell. No kernel reads it. */
export interface CostHints {
  /** For attention: the keys that each of its queries sees, added up. */
  pairs?: number;
}
