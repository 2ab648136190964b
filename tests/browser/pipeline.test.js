// The whole path in the page: type, look at every stage, run, download, and compare with the command line.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { EXAMPLES, open, scratch, terrace } from "./harness.js";

const TARGETS = ["wasm32-wasi", "x86_64-linux", "aarch64-linux", "aarch64-macos", "x86_64-macos"];
const LATER_STAGES = ["mlir", "optimized", "llvm-dialect", "llvm-ir", "wasmssa", "wasmstack", "wat", "clif", "asm"];

const PROGRAMS = [
  {
    language: "fortran",
    file: "main.f90",
    stages: ["ast", "asr", ...LATER_STAGES],
    text: `program squares
  integer :: i, values(10)
  values = [(i * i, i = 1, 10)]
  print '(i0)', sum(values)
end program
`,
  },
  {
    language: "tinyc",
    file: "main.tc",
    stages: ["preprocessed", "ast", ...LATER_STAGES],
    text: `int main() {
  int total = 0;
  for (int i = 1; i <= 10; i++) total += i * i;
  printf("%d\\n", total);
}
`,
  },
  {
    language: "mlir",
    file: "main.mlir",
    stages: LATER_STAGES,
    text: `func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 11 : index
  %total = scf.for %i = %one to %end step %one iter_args(%sum = %zero) -> index {
    %square = arith.muli %i, %i : index
    %next = arith.addi %sum, %square : index
    scf.yield %next : index
  }
  vector.print %total : index
  return
}
`,
  },
];

/** Runs a Linux executable, under qemu if it is not for this machine. */
function execute(path, cpu) {
  const isNative = process.platform === "linux" && process.arch === { x86_64: "x64", aarch64: "arm64" }[cpu];
  return execFileSync(isNative ? path : `qemu-${cpu}`, isNative ? [] : [path], { encoding: "utf8" });
}

for (const { language, file, stages, text } of PROGRAMS) {
  test(`${language}: every stage, the run and the downloads agree with the command line`, async (t) => {
    const [site, folder] = [await open(t), await scratch(t)];
    await writeFile(join(folder, file), text);
    await site.choose("Language", language);
    await site.type(text);
    assert.equal((await site.run()).text, "385\n");

    await site.choose("Target", "wasm32-wasi");
    assert.deepEqual(await site.page.getByRole("tab").allTextContents(), stages);
    for (const stage of stages) {
      const target = ["clif", "asm"].includes(stage) ? "x86_64-linux" : "wasm32-wasi";
      if (stage === "wat") {
        await site.stage(stage);
        await site.page.getByRole("checkbox", { name: "Runtime" }).check();
        await site.page.getByRole("tabpanel").getByText("(type (;0;)").waitFor();
      }
      if (stage === "clif") await site.page.getByRole("checkbox", { name: "Runtime" }).uncheck();
      const shown = (await site.stage(stage)).split("\n").slice(0, 20);
      const printed = terrace(folder, "emit", stage, file, "--target", target).split("\n").slice(0, 20);
      assert.deepEqual(shown, printed, stage);
    }

    for (const level of ["O0", "O2"]) {
      await site.choose("Optimisation", level);
      for (const target of TARGETS) {
        const bytes = await site.download(target);
        terrace(folder, "build", file, `-${level}`, "--target", target, "-o", "program");
        assert.ok(bytes.equals(await readFile(join(folder, "program"))), `${target} -${level} differs`);
        if (target.endsWith("-linux")) {
          await writeFile(join(folder, target), bytes, { mode: 0o755 });
          assert.equal(execute(join(folder, target), target.split("-")[0]), "385\n");
        }
      }
    }
  });
}

test("every example prints what it should", async (t) => {
  const site = await open(t);
  const names = (await readdir(EXAMPLES)).filter((name) => !/\.(expected|dialect)$/u.test(name));
  assert.ok(names.length > 0);
  for (const name of names) {
    await site.choose("Examples", name);
    const expected = await readFile(join(EXAMPLES, name.replace(/\.\w+$/u, ".expected")), "utf8");
    await site.button("Run").click();
    await site.output.getByRole("status").filter({ hasText: /^(?!Compiling|Running)./u }).waitFor();
    if (await site.button("End input").isVisible()) await site.button("End input").click();
    assert.equal((await site.outcome()).text, expected, name);
  }
});

test("only the parts of the compiler that are needed are fetched", async (t) => {
  const site = await open(t, { lang: "c" });
  const fetched = () => site.requests.map((url) => new URL(url).pathname.split("/").at(-1)).filter((name) => /^\w+\.wasm|\.o$/u.test(name)).toSorted();
  await site.choose("Target", "aarch64-macos");
  await site.run();
  const first = ["c.wasm", "core_bg.wasm", "language-wasm32.o", "libc-wasm32.o"];
  assert.deepEqual(fetched(), first);
  await site.download("aarch64-macos");
  assert.deepEqual(fetched(), [...first, "native.wasm", "language-aarch64.o", "libc-aarch64.o"].toSorted());
});
