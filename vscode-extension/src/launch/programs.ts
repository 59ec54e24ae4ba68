// Asks which program to debug.

import { relative } from "node:path";
import * as vscode from "vscode";
import { findPrograms } from "./elf.ts";

export type ProgramChoice = vscode.QuickPickItem & { program: () => Promise<string | undefined> };

async function browse(folder: string): Promise<string | undefined> {
  const options = { title: "Program to debug", defaultUri: vscode.Uri.file(folder), canSelectMany: false };
  return (await vscode.window.showOpenDialog(options))?.[0]?.fsPath;
}

/** The programs that were found, and last a way to name any other. */
export function programChoices(folder: string, programs: string[]): ProgramChoice[] {
  return [
    ...programs.map((path) => ({ label: relative(folder, path), program: () => Promise.resolve(path) })),
    { label: "$(folder-opened) Another program…", alwaysShow: true, program: () => browse(folder) },
  ];
}

/** With `mayAssume`, a folder's only program is taken without a question. */
export async function pickProgram(folder: string, title: string, mayAssume: boolean): Promise<string | undefined> {
  const programs = await findPrograms(folder);
  if (mayAssume && programs.length === 1) {
    return programs[0];
  }
  const placeHolder =
    programs.length > 0 ? "The last built comes first" : "None is built yet: use hipcc -g -O0, or nvcc -g -G";
  return (await vscode.window.showQuickPick(programChoices(folder, programs), { title, placeHolder }))?.program();
}
