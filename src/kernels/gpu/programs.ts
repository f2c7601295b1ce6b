/** Compiled shaders, and the bind groups that have been made for them. */
import type { Tensor } from '../signatures.ts';
import { bindingsOf, shaderSource, type ShaderName, type Variant } from './shaders.ts';

export const UNIFORM_BYTES = 256;
const MAX_BIND_GROUPS = 20_000;

interface Program extends ReturnType<typeof bindingsOf> {
  id: number;
  pipeline: GPUComputePipeline;
  layout: GPUBindGroupLayout;
}

export class Programs {
  readonly #programs = new Map<string, Program>();
  /** Blocks are recycled in a steady order, so a loop soon finds all of its bind groups here. */
  readonly #bindGroups = new Map<string, GPUBindGroup>();
  bindGroupsMade = 0;

  constructor(
    private readonly gpu: GPUDevice,
    private readonly uniforms: GPUBuffer,
    private readonly blocks: Map<number, GPUBuffer>,
  ) {}

  get(kernel: ShaderName, variant: Variant): Program {
    const label = `${kernel} ${Object.values(variant.constants)} ${variant.inTeams}`;
    let program = this.#programs.get(label);
    if (!program) this.#programs.set(label, (program = this.#compile(kernel, variant, label)));
    return program;
  }

  /** A tensor is bound to the end of its block, so that its length is no part of the key. */
  bindGroup({ id, layout, tensors }: Program, args: Record<string, Tensor>): GPUBindGroup {
    let key = String(id);
    for (const [name] of tensors) key += ` ${args[name].block}+${args[name].offset}`;
    let group = this.#bindGroups.get(key);
    if (!group) {
      const resources = [
        { buffer: this.uniforms, size: UNIFORM_BYTES },
        ...tensors.map(([name]) => ({ buffer: this.blocks.get(args[name].block)!, offset: 4 * args[name].offset })),
      ];
      if (this.#bindGroups.size === MAX_BIND_GROUPS) this.forgetBindGroups();
      group = this.gpu.createBindGroup({
        layout,
        entries: resources.map((resource, binding) => ({ binding, resource })),
      });
      this.#bindGroups.set(key, group);
      this.bindGroupsMade++;
    }
    return group;
  }

  forgetBindGroups(): void {
    this.#bindGroups.clear();
  }

  #compile(kernel: ShaderName, variant: Variant, label: string): Program {
    const { gpu } = this;
    const bindings = bindingsOf(kernel);
    const buffers: GPUBufferBindingLayout[] = [
      { type: 'uniform', hasDynamicOffset: true },
      ...bindings.tensors.map(([, kind]): GPUBufferBindingLayout => ({
        type: kind.startsWith('out') ? 'storage' : 'read-only-storage',
      })),
    ];
    const layout = gpu.createBindGroupLayout({
      entries: buffers.map((buffer, binding) => ({ binding, buffer, visibility: GPUShaderStage.COMPUTE })),
    });
    const module = gpu.createShaderModule({ label, code: shaderSource(kernel, variant) });
    const pipeline = gpu.createComputePipeline({
      label,
      layout: gpu.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module },
    });
    return { ...bindings, id: this.#programs.size, pipeline, layout };
  }
}
