// Types in a 5,000-line file with a stage open, and reports the main thread's long tasks. A benchmark: `npm run bench`.

import { test } from "node:test";
import { open } from "./harness.js";

const definition = (n) => `int f${n}(int a, int b) {\n  int c = a * ${n} + b;\n  if (c > b) c -= a / 3;\n  return c;\n}\n`;

for (const stage of ["mlir", "wat"]) {
  test(`typing with ${stage} open`, async (t) => {
    const site = await open(t, { lang: "c" });
    const calls = Array.from({ length: 1000 }, (_, n) => `f${n}`);
    await site.addFiles({ "large.c": `${calls.map((_, n) => definition(n)).join("")}int (*all[])(int, int) = {${calls}};\nint main(int n) { return all[n](n, n); }` });
    await site.stage(stage);
    await site.editor.getByText("3").first().click();
    await site.page.keyboard.press("Home");
    await site.page.evaluate(() => {
      window.longTasks = [];
      new PerformanceObserver((list) => window.longTasks.push(...list.getEntries().map((task) => task.duration))).observe({ type: "longtask" });
    });
    for (let round = 0; round < 5; round++) {
      await site.page.keyboard.type("c += 1;\n", { delay: 60 });
      await site.page.waitForTimeout(1500);
    }
    t.diagnostic(`long tasks, in milliseconds: [${await site.page.evaluate(() => window.longTasks)}]`);
  });
}
