// Finds the adapter, and asks it what needs no debug session.

import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

const NAME = "gpusan-dap";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The one in the extension, else the setting's, else the one on PATH. */
export function findAdapter(extension: string, setting: string, searchPath: string): string {
  const bundled = join(extension, "bin", NAME);
  if (isProgram(bundled)) {
    return bundled;
  }
  if (setting !== "") {
    const named = setting.replace(/^~(?=\/)/, homedir());
    if (!isAbsolute(named) || !isProgram(named)) {
      throw new Error(`gpusan.adapterPath must be the absolute path of a program, and ${named} is not.`);
    }
    return named;
  }
  const folders = searchPath.split(delimiter).filter((folder) => isAbsolute(folder));
  const found = folders.map((folder) => join(folder, NAME)).find(isProgram);
  if (found === undefined) {
    throw new Error(`${NAME} is not in this extension or on PATH. Install it, or set gpusan.adapterPath.`);
  }
  return found;
}

/** Sends one request to an adapter of its own. */
export async function askOnce<Body>(adapter: string, cwd: string, command: string, values: object): Promise<Body> {
  const child = spawn(adapter, ["--stdio"], { cwd, stdio: ["pipe", "pipe", "ignore"] });
  const answer = new Promise<Body>((resolve, reject) => {
    child.on("error", reject);
    child.stdin.on("error", reject);
    child.on("close", () => {
      reject(new Error(`${adapter} ended without an answer.`));
    });
    let received = Buffer.alloc(0);
    child.stdout.on("data", (chunk: Buffer) => {
      received = Buffer.concat([received, chunk]);
      const header = /^Content-Length: (\d+)\r\n\r\n/.exec(received.toString("latin1", 0, 64));
      if (header && received.length >= header[0].length + Number(header[1])) {
        const text = received.toString("utf8", header[0].length, header[0].length + Number(header[1]));
        const response = JSON.parse(text) as { success: boolean; message?: string; body: Body };
        if (response.success) {
          resolve(response.body);
        } else {
          reject(new Error(response.message));
        }
      }
    });
  });
  const request = JSON.stringify({ seq: 1, type: "request", command, arguments: values });
  child.stdin.write(`Content-Length: ${Buffer.byteLength(request)}\r\n\r\n${request}`);
  try {
    return await answer;
  } finally {
    child.stdin.end();
  }
}
