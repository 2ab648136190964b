// Prints how long a warm build of the file $SOURCE to Wasm takes in Chromium. `cargo xtask bench browser` runs it.

import { readFileSync } from "node:fs";
import { test } from "node:test";
import { open, site } from "./harness.js";

test("a warm build", async (context) => {
  const { page } = await open(context);
  const extension = process.env.SOURCE.split(".").at(-1);
  const source = { text: readFileSync(process.env.SOURCE, "utf8"), language: extension === "f90" ? "fortran" : extension };
  const times = await page.evaluate(
    async ([address, input]) => {
      const { compile } = await import(address);
      const taken = [];
      for (let round = 0; round < 15; round++) {
        const start = performance.now();
        const { bytes } = await compile([input]);
        if (!bytes) throw new Error("it does not compile");
        taken.push(performance.now() - start);
      }
      return taken;
    },
    [`${site}api.js`, source],
  );
  console.log(`median ${times.slice(-5).toSorted((a, b) => a - b)[2]} ms`);
});
