// The programs and files that the tests in a real VS Code need. A missing one is an error.

import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../../..");
const TOOLS = process.env.GPUSAN_TOOLS ?? "";
const BUILT = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug");

function existing(path: string, remedy: string): string {
  if (!existsSync(path)) {
    throw new Error(`${path} is missing: run \`${remedy}\``);
  }
  return path;
}

export function built(name: string): string {
  return existing(join(BUILT, name), "cargo build --workspace");
}

export function tool(path: string): string {
  return existing(join(TOOLS, path), "scripts/extension.sh test");
}

/** The system's programs first, as a user has them. */
export function searchPath(): string {
  return [process.env.PATH, tool("gdb-18/bin"), tool("cuda/bin")].join(delimiter);
}

export const NO_CHROMIUM = "Chromium is missing: install it (apt-get install chromium), or set GPUSAN_CHROMIUM";

export function chromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "google-chrome", "chromium-browser"];
  return process.env.GPUSAN_CHROMIUM ?? names.flatMap((name) => folders.map((own) => join(own, name))).find(existsSync);
}

/** A folder to open. Paths that are copied from are the repository's. */
export class Workspace {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
    mkdirSync(path, { recursive: true });
  }

  write(name: string, content: string | Buffer): this {
    mkdirSync(dirname(join(this.path, name)), { recursive: true });
    writeFileSync(join(this.path, name), content);
    return this;
  }

  copy(from: string, name = basename(from)): this {
    copyFileSync(join(ROOT, from), join(this.path, name));
    return this;
  }

  /** An archive that is not in the repository has an absolute path. */
  unpack(archive: string): this {
    const script = "import lzma, shutil, sys; shutil.copyfileobj(lzma.open(sys.argv[1]), open(sys.argv[2], 'wb'))";
    return this.run(tool("gdb-18/bin/python3"), "-c", script, resolve(ROOT, archive), basename(archive, ".xz"));
  }

  run(program: string, ...values: string[]): this {
    execFileSync(program, values, { cwd: this.path });
    return this;
  }

  launchJson(...configurations: object[]): this {
    const whole = configurations.map((own) => ({ type: "gpusan-gdb", request: "launch", ...own }));
    return this.write(".vscode/launch.json", JSON.stringify({ version: "0.2.0", configurations: whole }, null, 2));
  }
}
