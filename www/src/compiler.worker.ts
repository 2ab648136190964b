// Runs one build of web/worker. The page fetches its files.

export interface Question {
  number: number;
  /** The address of the module's wasm-bindgen script. */
  bindings: string;
  module: Blob;
  /** The runtime's objects, if the request links. */
  libc: Blob | undefined;
  language: Blob | undefined;
  request: unknown;
}

/** After a failure the compiler's memory cannot be trusted, so the page ends this worker. */
export type Answer = { number: number; response: unknown } | { failure: string };

interface Part {
  default: (options: { module_or_path: ArrayBuffer }) => Promise<unknown>;
  compile: (request: unknown, libc: Uint8Array, language: Uint8Array) => unknown;
}

let part: Part | undefined;
let queue = Promise.resolve();

addEventListener("message", ({ data }: MessageEvent<Question>) => {
  queue = queue.then(async () => postMessage(await answer(data)));
});

async function answer({ number, bindings, module, libc, language, request }: Question): Promise<Answer> {
  let failure = "The compiler could not be started.";
  try {
    part ??= await load(bindings, module);
    const objects = await Promise.all([bytes(libc), bytes(language)]);
    failure = "The compiler crashed, which is a fault in Terrace and not in your program. It will start afresh.";
    return { number, response: part.compile(request, ...objects) };
  } catch (error) {
    return { failure: `${failure} (${String(error)})` };
  }
}

async function load(bindings: string, module: Blob): Promise<Part> {
  const loaded: Part = await import(bindings);
  await loaded.default({ module_or_path: await module.arrayBuffer() });
  return loaded;
}

async function bytes(blob: Blob | undefined): Promise<Uint8Array> {
  return blob ? new Uint8Array(await blob.arrayBuffer()) : new Uint8Array();
}
