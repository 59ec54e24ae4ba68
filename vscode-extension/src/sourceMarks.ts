// Writes after each source line which of the wave's lanes are on it.

import * as vscode from "vscode";
import type { FocusBar } from "./focus.ts";
import type { LineOfLanes } from "./protocol.ts";
import { Stop, type Stops } from "./stops.ts";

const SETTING = "gpusan.lanesInSource";

export function markSource(stops: Stops, focusBar: FocusBar): vscode.Disposable {
  const type = vscode.window.createTextEditorDecorationType({
    after: {
      margin: "0 0 0 2em",
      color: new vscode.ThemeColor("editorInlayHint.foreground"),
      backgroundColor: new vscode.ThemeColor("editorInlayHint.background"),
    },
  });
  const focused = {
    color: new vscode.ThemeColor("badge.foreground"),
    backgroundColor: new vscode.ThemeColor("badge.background"),
  };
  let lines: LineOfLanes[] = [];

  function paint(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const own = lines.filter(
        ({ path, line }) => document.uri.fsPath === path && line >= 1 && line <= document.lineCount,
      );
      const marks = own.map(({ line, text, hasFocus }) => {
        const { end } = document.lineAt(line - 1).range;
        // Not Markdown, and VS Code escapes it.
        const contentText = ` ${hasFocus ? "●" : "○"} ${text} `.replaceAll(" ", "\u00a0");
        return {
          range: new vscode.Range(end, end),
          renderOptions: { after: { contentText, ...(hasFocus && focused) } },
        };
      });
      editor.setDecorations(type, marks);
    }
  }

  function show(found: LineOfLanes[]): void {
    lines = found;
    paint();
  }

  async function read(stop: Stops["current"]): Promise<void> {
    if (!(stop instanceof Stop) || !vscode.workspace.getConfiguration().get<boolean>(SETTING)) {
      show([]);
      return;
    }
    const reply = await stop.ask("lines", {}).catch(() => ({ lines: [] }));
    if (stop === stops.current) {
      show(reply.lines);
    }
  }

  return vscode.Disposable.from(
    type,
    stops.onChange(() => {
      show([]);
    }),
    focusBar.onRead(({ stop, focus }) => focus && read(stop)),
    vscode.window.onDidChangeVisibleTextEditors(paint),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(SETTING) && read(stops.current)),
  );
}
