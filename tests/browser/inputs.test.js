// What is particular to MLIR and to WebAssembly as inputs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { EXAMPLES, open, openTab, scratch, terrace } from "./harness.js";

const TUTORIAL = `// RUN: mlir-opt %s -cse -test-only-upstream | FileCheck %s
func.func @twice(%v: tensor<2xi32>, %n: i32) -> (tensor<2xi32>, i32) {
  %a = arith.addi %v, %v : tensor<2xi32>
  %b = arith.muli %n, %n : i32
  %again = arith.muli %n, %n : i32
  %sum = arith.addi %b, %again : i32
  return %a, %sum : tensor<2xi32>, i32
}`;

test("a pasted RUN line's passes are offered, a chosen function is called, and a link keeps both", async (t) => {
  const site = await open(t, { lang: "mlir", code: TUTORIAL });
  const [stage, pipeline] = [site.page.getByRole("tabpanel"), site.page.getByRole("textbox", { name: "Pass pipeline" })];
  await stage.getByText("%again").first().waitFor();
  await site.page.getByText("lacks these passes of the RUN line: test-only-upstream").waitFor();
  await site.button("Use the RUN line").click();
  await stage.getByText("%again").first().waitFor({ state: "detached" });
  await site.choose("Add a pass", "canonicalize");
  assert.equal(await pipeline.inputValue(), "--cse --canonicalize");
  await site.choose("Run calls", "twice");
  await site.page.getByRole("textbox", { name: "Argument 1" }).fill("[4, 5]");
  await site.page.getByRole("textbox", { name: "Argument 2" }).fill("3");
  await site.button("Share").click();
  const shared = await openTab(site.context, await site.page.getByRole("textbox", { name: "Share link" }).inputValue());
  assert.match((await shared.run()).text, /8, +10.*\b18\n$/su);
  await shared.button("Passes").click();
  await (await shared.settled("Passes")).getByRole("button", { name: "cse" }).first().waitFor();
  await pipeline.fill("--polish");
  await site.page.getByRole("list", { name: "Problems" }).getByText(/polish/u).waitFor();
});

test("a C harness calls an mg function that returns its tensor", async (t) => {
  const site = await open(t, { lang: "mlir" });
  const matrix = "tensor<2x2xf64>";
  await site.addFiles({
    "add.mlir": `func.func @add(%a: ${matrix}, %b: ${matrix}) -> ${matrix} {\n  %c = mg.add %a, %b : ${matrix}, ${matrix} -> ${matrix}\n  return %c : ${matrix}\n}`,
    "harness.c": `#include <stdint.h>
      #include <stdio.h>
      typedef struct { double *allocated, *aligned; int64_t offset, sizes[2], strides[2]; } Matrix;
      #define SPREAD(x) x, x, 0, 2, 2, 2, 1
      #define PARTS double *, double *, int64_t, int64_t, int64_t, int64_t, int64_t
      Matrix add(PARTS, PARTS);
      int main(void) {
        double a[] = {1, 2, 3, 4}, b[] = {10, 20, 30, 40}, *c = add(SPREAD(a), SPREAD(b)).aligned;
        printf("%g %g %g %g", c[0], c[1], c[2], c[3]);
      }`,
  });
  assert.equal((await site.run()).text, "11 22 33 44");
});

test("a WebAssembly module is opened, run, and downloaded as a native executable", async (t) => {
  const [site, folder] = [await open(t, { lang: "c", code: "int edited;" }), await scratch(t)];
  const expected = await readFile(join(EXAMPLES, "hello_wasm.expected"), "utf8");
  terrace(folder, "build", join(EXAMPLES, "hello_wasm.wat"), "--target", "wasm32-wasi", "-o", "hello.wasm");
  await site.addFiles({ "hello.wasm": await readFile(join(folder, "hello.wasm")) });
  assert.equal((await site.run()).text, expected);
  assert.deepEqual(await site.page.getByRole("tab").allTextContents(), ["wat", "wasmstack", "wasmssa", "llvm-dialect", "llvm-ir", "clif", "asm"]);
  assert.match(await site.stage("wasmssa"), /wasmssa\.func @greet/u);
  await site.page.getByRole("checkbox", { name: "Grant the current folder" }).check();
  const lifted = await site.download("x86_64-linux");
  terrace(folder, "build", "hello.wasm", "--target", "x86_64-linux", "--dir", ".");
  assert.ok(lifted.equals(await readFile(join(folder, "hello"))));
  await writeFile(join(folder, "lifted"), lifted, { mode: 0o755 });
  assert.equal(execFileSync(join(folder, "lifted"), { encoding: "utf8" }), expected);
});
