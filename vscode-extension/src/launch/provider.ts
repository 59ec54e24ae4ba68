// Completes launch configurations, and makes one where there is no launch.json.

import { homedir } from "node:os";
import { basename, dirname, relative } from "node:path";
import * as vscode from "vscode";
import { withoutLinks } from "../errors.ts";
import { DEBUG_TYPE } from "../protocol.ts";
import { findPrograms, kindOf } from "./elf.ts";
import { listProcesses, type Transport } from "./processes.ts";
import { pickProgram } from "./programs.ts";
import { openSessions, stopAll } from "./sessions.ts";

const MAX_OFFERED = 10;
/** cppdbg's and Nsight's pickers. Ours runs later, when the transport's own variables have their values. */
const PICKER = /^\$\{command:(\w+\.)?pick(Remote|Native|RemoteNative)?Process\}$/;

/** Where programs and sources are looked for. */
export function folderPath(folder: vscode.WorkspaceFolder | undefined): string {
  const shown = vscode.window.activeTextEditor?.document.uri;
  const beside = shown?.scheme === "file" ? dirname(shown.fsPath) : homedir();
  return (folder ?? vscode.workspace.workspaceFolders?.[0])?.uri.fsPath ?? beside;
}

export function launch(name: string, keys: object): vscode.DebugConfiguration {
  return { type: DEBUG_TYPE, request: "launch", name, ...keys };
}

/** The adapter would read `${…}` in a file's name as it is, but VS Code would expand it, and run its command. */
export async function start(folder: vscode.WorkspaceFolder | undefined, configuration: vscode.DebugConfiguration) {
  const name = configuration.name.replaceAll("${", "$\u200b{");
  const literal = Buffer.from(JSON.stringify(configuration)).toString("base64");
  return vscode.debug.startDebugging(folder, { type: DEBUG_TYPE, request: configuration.request, name, literal });
}

/** Opens a dump or a log. If that is open already, it asks first, and then replaces that session. */
export async function open(folder: vscode.WorkspaceFolder | undefined, configuration: vscode.DebugConfiguration) {
  const fileOf = ({ coreDumpPath, program, sanitizerReport }: vscode.DebugConfiguration): unknown =>
    coreDumpPath ?? (program ? undefined : sanitizerReport);
  const same = openSessions().filter((session) => fileOf(session.configuration) === fileOf(configuration));
  const question = withoutLinks(`${configuration.name} is open already.`);
  if (same.length === 0 || (await vscode.window.showInformationMessage(question, "Open Again"))) {
    await stopAll(same);
    await start(folder, configuration);
  }
}

async function pickProcess(configuration: vscode.DebugConfiguration, folder: string): Promise<number | undefined> {
  const transport = { ...(configuration as Transport), ...(configuration.pipeTransport as Transport | undefined) };
  const abandon = new AbortController();
  const choices = listProcesses(transport, folder, abandon.signal).then((processes) =>
    processes.map(({ pid, usesGpu, commandLine }) => ({
      pid,
      label: basename(commandLine.split(" ")[0] ?? ""),
      description: usesGpu ? `${pid}, uses a GPU` : `${pid}`,
      detail: commandLine,
    })),
  );
  const options = { title: "Process to attach to", matchOnDescription: true, matchOnDetail: true };
  try {
    return (await vscode.window.showQuickPick(choices, options))?.pid;
  } finally {
    abandon.abort();
  }
}

/** For a new launch.json, and for the list of automatic configurations. */
export async function offer(folder: vscode.WorkspaceFolder | undefined): Promise<vscode.DebugConfiguration[]> {
  const root = folder?.uri.fsPath;
  const programs = root === undefined ? [] : (await findPrograms(root)).map((path) => relative(root, path));
  const debug = (name: string, program: string) => launch(name, { program, args: [], cwd: "${workspaceFolder}" });
  return [
    ...programs.slice(0, MAX_OFFERED).map((path) => debug(`Debug ${path}`, `\${workspaceFolder}/${path}`)),
    debug("Debug a program", "${command:pickProgram}"),
    { type: DEBUG_TYPE, request: "attach", name: "Attach to a process", processId: "${command:pickProcess}" },
  ];
}

export const resolver: vscode.DebugConfigurationProvider = {
  resolveDebugConfiguration(_, configuration: Partial<vscode.DebugConfiguration>) {
    if (configuration.request === undefined) {
      return launch("Debug", { ...configuration, picksProgram: true });
    }
    const picksProcess = typeof configuration.processId === "string" && PICKER.test(configuration.processId);
    return { ...configuration, ...(picksProcess && { processId: "" }) } as vscode.DebugConfiguration;
  },

  async resolveDebugConfigurationWithSubstitutedVariables(folder, given) {
    const { literal, picksProgram, ...configuration } = given;
    if (typeof literal === "string") {
      return {
        ...configuration,
        ...(JSON.parse(Buffer.from(literal, "base64").toString()) as vscode.DebugConfiguration),
      };
    }
    const cwd = folderPath(folder);
    if (picksProgram === true) {
      const program = await pickProgram(cwd, "Program to debug", true);
      return program === undefined ? undefined : { ...configuration, name: basename(program), program, cwd };
    }
    const others = ["processId", "miDebuggerServerAddress", "coreDumpPath", "customLaunchSetupCommands"];
    const namesNothing = configuration.request === "attach" && others.every((key) => !(key in configuration));
    if (configuration.processId === "" || namesNothing) {
      const processId = await pickProcess(configuration, cwd);
      return processId === undefined ? undefined : { ...configuration, processId };
    }
    return configuration;
  },
};

export async function openDump(dump: vscode.Uri): Promise<void> {
  const folder = vscode.workspace.getWorkspaceFolder(dump);
  const [cwd, name, kind] = [folderPath(folder), basename(dump.fsPath), await kindOf(dump.fsPath)];
  if (kind !== "dump" && kind !== "gpu dump") {
    throw new Error(`${name} is not a core dump. If it is compressed, unpack it first.`);
  }
  // NVIDIA's needs no program. For AMD's, the adapter gives the command that joins it to the host's.
  const program = kind === "dump" ? await pickProgram(cwd, `The program that made ${name}`, false) : undefined;
  if (kind === "gpu dump" || program !== undefined) {
    await open(folder, launch(name, { coreDumpPath: dump.fsPath, program, cwd }));
  }
}
