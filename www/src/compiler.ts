// The compiler in its worker, for the page and the package alike.
//
// It comes as a core and parts (see web/assets/src/parts.rs). Each request first fetches the files that it is likely to
// need. If the compiler reaches for another, it stops; that file is fetched, and a new worker takes the request again.

import { type Site, Thread } from "./thread.js";

/** web/protocol's `Request`, as far as it is read here. */
export interface Request {
  files: { language: string | undefined }[];
  target: string;
  optimize: boolean;
  kernels?: string;
  checks: boolean | undefined;
  goal: string | { Stage?: string; WholeStage?: string; OverviewTo?: string };
}

/** A Wasm module, the address of a script, or an object of the runtime. */
export type Content = WebAssembly.Module | string | Uint8Array;

export interface Question {
  request: Request;
  /** Those that the worker does not have yet. */
  files: Map<string, Content>;
}

/** After anything but a response the compiler's memory cannot be trusted, so the worker is ended. */
export type Answer = { response: unknown } | { lacks: string[] } | { failure: string };

interface Session {
  thread: Thread<Answer>;
  given: Set<string>;
  /** The worker answers in order. */
  waiting: ((answer: Answer) => void)[];
}

export const [BINDINGS, CORE] = ["compiler/core.js", "compiler/core_bg.wasm"];
export const partFile = (part: string): string => `compiler/${part}.wasm`;

const LANGUAGE_PARTS: Record<string, string[]> = {
  c: ["c"],
  tinyc: ["c"],
  fortran: ["fortran"],
  "fortran-fixed": ["fortran"],
  mlir: ["mlir"],
  bril: ["bril"],
  julia: ["julia"],
  wat: ["wat", "wasm"],
  wasm: ["wasm"],
};

export class Compiler {
  readonly #site: Site;
  readonly #fetched = new Map<string, Promise<unknown>>();
  readonly #files = new Map<string, Content>();
  #session: Session | undefined;

  constructor(site: Site) {
    this.#site = site;
  }

  async ask(request: Request): Promise<unknown> {
    for (let needed = likelyFiles(request); ; ) {
      // oxlint-disable-next-line no-await-in-loop -- each attempt tells what the next needs
      const answer = await Promise.all(needed.map((name) => this.#fetch(name))).then(() => this.#send(request));
      if ("response" in answer) return answer.response;
      if ("failure" in answer) throw new Error(answer.failure);
      needed = answer.lacks;
    }
  }

  has(part: string): boolean {
    return this.#fetched.has(partFile(part));
  }

  /** Ends every compilation in progress with an error. */
  stop(): void {
    if (this.#session?.waiting.length) this.#end({ failure: "The compiler was stopped." });
  }

  #fetch(name: string): Promise<unknown> {
    const load = async (): Promise<Content> => {
      if (name.endsWith(".js")) return this.#site.script(name);
      const bytes = await this.#site.read(name);
      return name.endsWith(".wasm") ? WebAssembly.compile(bytes) : new Uint8Array(bytes);
    };
    const fail = (error: Error): never => {
      this.#fetched.delete(name);
      throw new Error(`The compiler could not be loaded. ${error.message}`);
    };
    const fetched = this.#fetched.get(name) ?? load().then((content) => this.#files.set(name, content), fail);
    this.#fetched.set(name, fetched);
    return fetched;
  }

  #send(request: Request): Promise<Answer> {
    const { thread, given, waiting } = (this.#session ??= this.#start());
    const files = new Map([...this.#files].filter(([name]) => !given.has(name)));
    for (const name of files.keys()) given.add(name);
    thread.setIdle(false);
    thread.post({ request, files } satisfies Question);
    return new Promise((resolve) => waiting.push(resolve));
  }

  #start(): Session {
    const waiting: Session["waiting"] = [];
    const hear = (answer: Answer): void => {
      waiting.shift()?.(answer);
      if ("response" in answer) thread.setIdle(waiting.length === 0);
      else this.#end({ lacks: [] });
    };
    const thread = new Thread(this.#site, "compiler", hear, (detail) => this.#end({ failure: `The compiler could not be started. ${detail}` }));
    return { thread, given: new Set(), waiting };
  }

  #end(answer: Answer): void {
    this.#session?.thread.end();
    this.#session?.waiting.forEach((resolve) => resolve(answer));
    this.#session = undefined;
  }
}

function likelyFiles({ files, target, optimize, goal }: Request): string[] {
  const name = typeof goal === "string" ? goal : (goal.Stage ?? goal.WholeStage ?? goal.OverviewTo ?? "");
  const links = /^(Executable|Hosted|Object|Layout|Overview|wasm.*|wat|clif|asm)$/u.test(name);
  const cpu = target.split("-")[0];
  const parts = files.flatMap(({ language }) => LANGUAGE_PARTS[language ?? ""] ?? []);
  if (name === "wat") parts.push("printer");
  if (optimize) parts.push("optimizer");
  if (links && cpu !== "wasm32") parts.push("native");
  const runtime = links ? [`runtime/libc-${cpu}.o`, `runtime/language-${cpu}.o`] : [];
  return ["compiler.worker.js", BINDINGS, CORE, ...parts.map(partFile), ...runtime];
}
