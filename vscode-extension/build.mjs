// Bundles the extension and each panel's script into the folder that is named.

import { argv } from "node:process";
import { build } from "esbuild";

const shared = {
  bundle: true,
  outdir: argv[2],
  outbase: "src",
  absWorkingDir: import.meta.dirname,
  logLevel: "warning",
};

// The targets are those of VS Code 1.75.
await build({
  ...shared,
  entryPoints: ["src/extension.ts"],
  platform: "node",
  target: "node16",
  external: ["vscode"],
  mainFields: ["module", "main"],
});
await build({
  ...shared,
  entryPoints: ["lanes", "memory", "dispatch"].map((name) => `src/webview/${name}.ts`),
  target: "chrome102",
});
