// Loads one build of web/worker, and the runtime's objects as requests need them.

export interface Question {
  part: string;
  /** The CPU whose runtime is linked in, if any is. */
  runtime: string | undefined;
  request: unknown;
}

/** After a failure the compiler's memory cannot be trusted, so the page ends this worker. */
export type Answer = { response: unknown } | { failure: string };

interface Part {
  default: () => Promise<unknown>;
  compile: (request: unknown, libc: Uint8Array, language: Uint8Array) => unknown;
}

const objects = new Map<string, Uint8Array>();
let queue = Promise.resolve();

addEventListener("message", ({ data }: MessageEvent<Question>) => {
  queue = queue.then(async () => postMessage(await answer(data)));
});

async function answer({ part, runtime, request }: Question): Promise<Answer> {
  let failure = "The compiler could not be loaded. Check the connection.";
  try {
    const [compiler, libc, language] = await Promise.all([load(part), object("libc", runtime), object("language", runtime)]);
    failure = "The compiler crashed, which is a fault in Terrace and not in your program. It will start afresh.";
    return { response: compiler.compile(request, libc, language) };
  } catch (error) {
    return { failure: `${failure} (${String(error)})` };
  }
}

async function load(part: string): Promise<Part> {
  const compiler: Part = await import(new URL(`compiler-${part}.js`, import.meta.url).href);
  await compiler.default();
  return compiler;
}

async function object(layer: string, cpu: string | undefined): Promise<Uint8Array> {
  if (cpu === undefined) return new Uint8Array();
  const path = `runtime/${layer}-${cpu}.o`;
  const bytes = objects.get(path) ?? (await download(path));
  objects.set(path, bytes);
  return bytes;
}

async function download(path: string): Promise<Uint8Array> {
  const response = await fetch(new URL(path, import.meta.url));
  if (!response.ok) throw new Error(`${path}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}
