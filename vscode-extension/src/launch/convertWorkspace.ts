import * as vscode from "vscode";
import { reason, showInformation } from "../errors.ts";
import { convert } from "./convert.ts";

function launchFiles(): vscode.Uri[] {
  const inFolders = (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) =>
    ["launch.json", "settings.json"].map((name) => vscode.Uri.joinPath(uri, ".vscode", name)),
  );
  return vscode.workspace.workspaceFile ? [...inFolders, vscode.workspace.workspaceFile] : inFolders;
}

/** Each file is changed in its editor, so Undo takes it back. */
export async function convertWorkspace(): Promise<void> {
  const opened = await Promise.allSettled(launchFiles().map((file) => vscode.workspace.openTextDocument(file)));
  const remarks: string[] = [];
  let count = 0;
  for (const document of opened.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []))) {
    try {
      const conversion = convert(document.getText());
      remarks.push(...conversion.remarks);
      await apply(document, conversion.edits);
      count += conversion.converted.length;
    } catch (error) {
      remarks.push(`${vscode.workspace.asRelativePath(document.uri)} is not converted: ${reason(error)}.`);
    }
  }
  const done = `Converted ${count} configuration${count === 1 ? "" : "s"}.`;
  const isEmpty = count === 0 && remarks.length === 0;
  showInformation(isEmpty ? "This workspace has no cppdbg or Nsight configuration." : [done, ...remarks].join(" "));
}

async function apply(document: vscode.TextDocument, edits: ReturnType<typeof convert>["edits"]): Promise<void> {
  if (edits.length === 0) {
    return;
  }
  const change = new vscode.WorkspaceEdit();
  for (const { offset, length, content } of edits) {
    const range = new vscode.Range(document.positionAt(offset), document.positionAt(offset + length));
    change.replace(document.uri, range, content);
  }
  await vscode.window.showTextDocument(document, { preview: false });
  if (!(await vscode.workspace.applyEdit(change)) || (!(await document.save()) && document.isDirty)) {
    throw new Error("it cannot be written");
  }
}
