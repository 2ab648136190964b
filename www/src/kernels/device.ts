// WebGPU, as compiler/runtime/libc/src/hosted.rs uses it: one buffer that mirrors the program's memory.

/** Every WebGPU device can bind this much. */
const MIRROR_BYTES = 128 << 20;
const GROUP_SIZE = 64;
const MOST_GROUPS_IN_A_ROW = 65_535;
/** `GPUBufferUsage` and `GPUMapMode`. */
const [MAP_READ, COPY_SRC, COPY_DST, STORAGE] = [0x1, 0x4, 0x8, 0x80];

export class Device {
  readonly limit = MIRROR_BYTES;
  readonly #mirror: GPUBuffer;
  readonly #pipelines = new Map<number, GPUComputePipeline>();

  private constructor(
    private readonly gpu: GPUDevice,
    private readonly memory: WebAssembly.Memory,
  ) {
    this.#mirror = gpu.createBuffer({ size: MIRROR_BYTES, usage: STORAGE | COPY_SRC | COPY_DST });
  }

  static async open(memory: WebAssembly.Memory): Promise<Device | undefined> {
    const gpu = await (await globalThis.navigator?.gpu?.requestAdapter())?.requestDevice();
    return gpu && new Device(gpu, memory);
  }

  send(start: number, bytes: number): void {
    this.gpu.queue.writeBuffer(this.#mirror, start, this.#bytes(start, bytes));
  }

  /** The first word that is given is the number of invocations. */
  async run(shader: number, length: number, given: number, words: number): Promise<void> {
    const pipeline = this.#pipelines.get(shader) ?? (await this.#compile(new TextDecoder().decode(this.#bytes(shader, length).slice())));
    this.#pipelines.set(shader, pipeline);
    const values = this.gpu.createBuffer({ size: 4 * words, usage: STORAGE | COPY_DST });
    this.gpu.queue.writeBuffer(values, 0, this.#bytes(given, 4 * words));
    const entries = [this.#mirror, values].map((buffer, binding) => ({ binding, resource: { buffer } }));
    const groups = Math.ceil(new DataView(this.memory.buffer).getUint32(given, true) / GROUP_SIZE);
    this.#submit((commands) => {
      const pass = commands.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, this.gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
      pass.dispatchWorkgroups(Math.min(groups, MOST_GROUPS_IN_A_ROW), Math.ceil(groups / MOST_GROUPS_IN_A_ROW));
      pass.end();
    });
    values.destroy();
  }

  async receive(start: number, bytes: number, into: number): Promise<void> {
    const copy = this.gpu.createBuffer({ size: bytes, usage: MAP_READ | COPY_DST });
    this.#submit((commands) => commands.copyBufferToBuffer(this.#mirror, start, copy, 0, bytes));
    await copy.mapAsync(MAP_READ);
    this.#bytes(into, bytes).set(new Uint8Array(copy.getMappedRange()));
    copy.destroy();
  }

  #compile(code: string): Promise<GPUComputePipeline> {
    return this.gpu.createComputePipelineAsync({ layout: "auto", compute: { module: this.gpu.createShaderModule({ code }) } });
  }

  #submit(record: (commands: GPUCommandEncoder) => void): void {
    const commands = this.gpu.createCommandEncoder();
    record(commands);
    this.gpu.queue.submit([commands.finish()]);
  }

  #bytes(start: number, length: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.memory.buffer, start >>> 0, length);
  }
}
