// Runs web/worker, with the files that its owner has sent. web/assets/src/split describes how the parts are joined.

import { type Answer, BINDINGS, CORE, type Content, partFile, type Question } from "./compiler";
import { listen, send } from "./platform";

interface Bindings {
  default(options: { module_or_path: Content | undefined }): Promise<WebAssembly.Exports>;
  compile(request: unknown, assets: { read(name: string): Content }): unknown;
}

const files = new Map<string, Content>();
let compiler: { bindings: Bindings; core: WebAssembly.Exports } | undefined;
let queue = Promise.resolve();

listen((question: Question) => {
  queue = queue.then(async () => send(await answer(question)));
});

async function answer(question: Question): Promise<Answer> {
  let failure = "The compiler could not be started.";
  let lacking: string | undefined;
  const read = (name: string): Content => {
    const content = files.get(name);
    if (content) return content;
    lacking = name;
    throw new Error(`${name} is missing`);
  };
  try {
    const { bindings } = await take(question.files);
    failure = "The compiler crashed, which is a fault in Terrace and not in your program. It will start afresh.";
    return { response: bindings.compile(question.request, { read }) };
  } catch (error) {
    lacking ??= missingPart();
    return lacking && !files.has(lacking) ? { lacks: [lacking] } : { failure: `${failure} (${String(error)})` };
  }
}

async function take(given: Question["files"]): Promise<NonNullable<typeof compiler>> {
  given.forEach((content, name) => files.set(name, content));
  if (!compiler) {
    const bindings: Bindings = await import(String(files.get(BINDINGS)));
    compiler = { bindings, core: await bindings.default({ module_or_path: files.get(CORE) }) };
  }
  const { core } = compiler;
  const parts = [...given].filter(([name, content]) => name !== CORE && content instanceof WebAssembly.Module);
  await Promise.all(parts.map(([, part]) => WebAssembly.instantiate(part, { "": core })));
  return compiler;
}

/** The core raises a flag for the part that it was about to call. */
function missingPart(): string | undefined {
  const flag = Object.entries(compiler?.core ?? {}).find(([name, global]) => name.startsWith("lacks ") && (global as WebAssembly.Global).value);
  return flag && partFile(flag[0].slice("lacks ".length));
}
