// Adds the embed and the API to a built site, which makes that folder the npm package too: build.mjs FOLDER

import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const site = process.argv[2];
const entryPoints = { embed: "www/src/embed/index.ts", api: "www/src/api/index.ts" };
await build({ entryPoints, outdir: site, bundle: true, format: "esm", minify: true, logLevel: "warning" });

const declarations = ["--ignoreConfig", "--declaration", "--emitDeclarationOnly", "--strict", "--skipLibCheck", "--target", "es2022"];
execFileSync("npx", ["tsc", ...declarations, "--outDir", join(site, "types"), "www/src/api/index.ts"], { stdio: "inherit" });

const copies = { "www/embed.html": "embed.html", "www/package/package.json": "package.json", "docs/embedding.md": "README.md", "LICENSE-MIT": "LICENSE-MIT", "LICENSE-APACHE": "LICENSE-APACHE" };
for (const [from, to] of Object.entries(copies)) copyFileSync(from, join(site, to));
