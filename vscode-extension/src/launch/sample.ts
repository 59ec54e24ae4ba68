// The walkthrough's dump, which the extension holds with its source.

import { cp } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import { launch, open } from "./provider.ts";

const [DUMP, SOURCE] = ["wild.nvcore.xz", "bugs.cu"];

/** It opens a fresh copy, so that a stray edit cannot move the source's lines for good. */
export async function openSample({ extensionPath, globalStorageUri }: vscode.ExtensionContext): Promise<void> {
  const cwd = join(globalStorageUri.fsPath, "sample");
  await cp(join(extensionPath, "sample"), cwd, { recursive: true });
  // The stop is shown where its source is open, which must not be on top of the walkthrough.
  const isCovering = !vscode.window.activeTextEditor && vscode.window.tabGroups.activeTabGroup.activeTab;
  const viewColumn = isCovering ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
  await vscode.window.showTextDocument(vscode.Uri.file(join(cwd, SOURCE)), { viewColumn });
  await open(undefined, launch("Sample dump", { coreDumpPath: join(cwd, DUMP), cwd }));
}
