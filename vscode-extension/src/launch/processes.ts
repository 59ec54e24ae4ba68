// Lists the user's processes, here or behind a `pipeTransport`.

import { spawn } from "node:child_process";
import { resolve } from "node:path";

const PLACEHOLDER = "${debuggerCommand}";
const MARK = "gpusan-process";
/** Needs no `ps`, which containers lack. The mark tells its lines from a login's chatter. */
const SCRIPT = `cd /proc || exit
gpu=" $(grep -lsE 'libcuda[.]so|libamdhip64|libhsa-runtime|libze_loader|libOpenCL' [0-9]*/maps | tr '\\n' ' ')"
for pid in [0-9]*; do
  [ -O "$pid" ] && [ "$pid" != $$ ] || continue
  case $gpu in *" $pid/maps "*) kind=gpu ;; *) kind=host ;; esac
  printf '${MARK} %s %s %s\\n' "$pid" $kind "$(tr '\\0\\n' '  ' 2>/dev/null <"$pid/cmdline")"
done
`;

export interface Transport {
  pipeProgram?: string;
  pipeArgs?: string | string[];
  pipeCwd?: string;
  pipeEnv?: Record<string, string>;
  quoteArgs?: boolean;
}

export interface Process {
  pid: number;
  usesGpu: boolean;
  commandLine: string;
}

function words(text: string): string[] {
  const found = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return found.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** The command that gives a shell on the far side, as the adapter builds it. */
export function shellCommand({ pipeProgram, pipeArgs = [], quoteArgs }: Transport): [string, ...string[]] {
  if (pipeProgram === undefined) {
    return ["sh"];
  }
  const given =
    typeof pipeArgs === "string" ? words(pipeArgs) : quoteArgs === false ? pipeArgs.flatMap(words) : pipeArgs;
  const all = given.some((word) => word.includes(PLACEHOLDER)) ? given : [...given, PLACEHOLDER];
  return [pipeProgram, ...all.map((word) => word.replaceAll(PLACEHOLDER, "sh"))];
}

/** Those that use a GPU first, and then the newest. */
export function parseProcesses(listing: string): Process[] {
  const lines = listing.matchAll(new RegExp(`^${MARK} (\\d+) (gpu|host) (\\S.*)$`, "gm"));
  return [...lines]
    .map(([, pid, kind, line = ""]) => ({ pid: Number(pid), usesGpu: kind === "gpu", commandLine: line.trim() }))
    .sort((a, b) => Number(b.usesGpu) - Number(a.usesGpu) || b.pid - a.pid);
}

export function listProcesses(transport: Transport, folder: string, signal: AbortSignal): Promise<Process[]> {
  const [program, ...rest] = shellCommand(transport);
  const options = { cwd: resolve(folder, transport.pipeCwd ?? "."), env: { ...process.env, ...transport.pipeEnv } };
  const child = spawn(program, rest, { ...options, signal });
  let [listing, complaint] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (text: string) => (listing += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => (complaint += text));
  // The exit tells why nothing was read.
  child.stdin.on("error", () => undefined).end(SCRIPT);
  return new Promise((resolve, reject) => {
    child.on("error", (error) => {
      reject(new Error(`Cannot list processes: ${error.message}`));
    });
    child.on("close", (code) => {
      if (code === 0) {
        resolve(parseProcesses(listing));
      } else {
        reject(new Error(`Cannot list processes: ${program} exited with ${code ?? "a signal"}. ${complaint.trim()}`));
      }
    });
  });
}
