// A large real program: the SQLite amalgamation, compiled and run in the page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { test } from "node:test";
import { open } from "./harness.js";

const path = (name) => resolve(import.meta.dirname, "../..", name);

test("SQLite compiles in the page, and keeps a database in a file there", async (t) => {
  execFileSync("cargo", ["vendor", "--quiet", "--locked", "--manifest-path", path("tests/libraries/Cargo.toml"), path("target/libraries")]);
  const read = (name) => readFile(path(name), "utf8");
  const code = '#define SQLITE_THREADSAFE 0\n#define SQLITE_OMIT_LOAD_EXTENSION\n#include "session.h"\n';
  const site = await open(t, { lang: "c", code });
  site.page.setDefaultTimeout(180_000);
  await site.choose("Optimisation", "O2");
  await site.addFiles({
    "sqlite3.h": await read("target/libraries/libsqlite3-sys/sqlite3/sqlite3.c"),
    "session.h": await read("tests/libraries/sqlite_session.c"),
  });
  const { text, status } = await site.run();
  assert.equal(text, await read("tests/libraries/sqlite_session.expected"));
  assert.match(status, /^Finished/u);
});
