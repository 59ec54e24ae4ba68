import * as vscode from "vscode";

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A notification turns `[text](command:…)` into a link, and the text may come from a program or a log. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(reason(error)));
}

export function showInformation(text: string): void {
  void vscode.window.showInformationMessage(withoutLinks(text));
}

/** Registers `gpusan.NAME`, and shows its failures. */
export function command(name: string, run: (...values: never[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`gpusan.${name}`, async (...values: never[]) => {
    try {
      return await run(...values);
    } catch (error) {
      showError(error);
      return undefined;
    }
  });
}
