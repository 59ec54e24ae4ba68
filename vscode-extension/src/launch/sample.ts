// The walkthrough's dump, which the extension holds with its source.

import { cp } from "node:fs/promises";
import { join } from "node:path";
import type * as vscode from "vscode";
import { launch, start } from "./provider.ts";

const DUMP = "wild.nvcore.xz";

/** It opens a fresh copy, so that a stray edit cannot move the source's lines for good. */
export async function openSample({ extensionPath, globalStorageUri }: vscode.ExtensionContext): Promise<void> {
  const cwd = join(globalStorageUri.fsPath, "sample");
  await cp(join(extensionPath, "sample"), cwd, { recursive: true });
  await start(undefined, launch("Sample dump", { coreDumpPath: join(cwd, DUMP), cwd }));
}
