// Tells programs and dumps from other files.

import { open, readdir, stat } from "node:fs/promises";
import { join } from "node:path";

const [EXECUTABLE, SHARED, CORE] = [2, 3, 4];
const INTERPRETER = 3;
const [CUDA, AMD_GPU] = [190, 224];
/** A workspace can be a home folder. */
const MAX_FILES = 20_000;
const NOT_BUILT_HERE = /^(\..*|node_modules|CMakeFiles|_deps|site-packages|__pycache__)$/;
const NOT_A_PROGRAM = /\.(so(\.\d+)*|o|a|c|cc|cpp|cu|cuh|h|hpp|hip|py|sh|txt|md|json|cmake)$/;

export type Kind = "program" | "dump" | "gpu dump" | "other";

export function classify(beginning: Buffer): Kind {
  if (beginning.length < 64 || beginning.toString("latin1", 0, 5) !== "\x7fELF\x02") {
    return "other";
  }
  const type = beginning.readUInt16LE(16);
  if (type === CORE) {
    return [CUDA, AMD_GPU].includes(beginning.readUInt16LE(18)) ? "gpu dump" : "dump";
  }
  // A position-independent program differs from a library in naming its loader.
  const [table, size] = [Number(beginning.readBigUInt64LE(32)), beginning.readUInt16LE(54)];
  const segments = Array.from({ length: beginning.readUInt16LE(56) }, (_, index) => table + index * size);
  const hasLoader = segments.some((at) => at + 4 <= beginning.length && beginning.readUInt32LE(at) === INTERPRETER);
  return type === EXECUTABLE || (type === SHARED && hasLoader) ? "program" : "other";
}

export async function kindOf(path: string): Promise<Kind> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(1024));
    return classify(buffer.subarray(0, bytesRead));
  } finally {
    await file.close();
  }
}

/** The programs under a folder, the last built first. */
export async function findPrograms(root: string): Promise<string[]> {
  const found: { path: string; built: number }[] = [];
  const consider = async (path: string) => {
    const { mode, mtimeMs } = await stat(path);
    if ((mode & 0o111) !== 0 && (await kindOf(path)) === "program") {
      found.push({ path, built: mtimeMs });
    }
  };
  const folders = [root];
  let seen = 0;
  for (const folder of folders) {
    const all = await readdir(folder, { withFileTypes: true }).catch(() => []);
    // An environment's hundreds of programs are not the user's.
    if (folder !== root && all.some(({ name }) => name === "conda-meta" || name === "pyvenv.cfg")) {
      continue;
    }
    const entries = all.filter(({ name }) => !NOT_BUILT_HERE.test(name));
    folders.push(...entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name)));
    const files = entries.filter((entry) => entry.isFile() && !NOT_A_PROGRAM.test(entry.name));
    await Promise.allSettled(files.map(({ name }) => consider(join(folder, name))));
    seen += entries.length;
    if (seen > MAX_FILES) {
      break;
    }
  }
  return found.sort((a, b) => b.built - a.built).map(({ path }) => path);
}
