// Tells one program from another, so that each has its own choices in the panels.

import { createHash } from "node:crypto";

/** An interpreter is one program for each script. */
export function programKey(configuration: Record<string, unknown>): string {
  const { program, coreDumpPath, processId, sanitizerReport, args } = configuration;
  const words: unknown[] = Array.isArray(args) ? args : typeof args === "string" ? args.split(/\s+/) : [];
  const script = words.find((word, at) => String(word).endsWith(".py") || words[at - 1] === "-m");
  const parts = [program ?? sanitizerReport, coreDumpPath, processId, script];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}
