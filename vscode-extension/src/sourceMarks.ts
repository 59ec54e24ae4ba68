// Writes after each source line which of the wave's lanes are on it, and the fault once VS Code's banner has gone.

import * as vscode from "vscode";
import type { FocusBar } from "./focus.ts";
import type { Place, Reply } from "./protocol.ts";
import { Stop, type Stops } from "./stops.ts";

const SETTING = "gpusan.lanesInSource";
const NOTHING: Reply<"lines"> = { lines: [], faults: [] };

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
  const faulted = {
    color: new vscode.ThemeColor("editor.foreground"),
    backgroundColor: new vscode.ThemeColor("debugExceptionWidget.background"),
  };
  let shown = NOTHING;

  function paint(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const isHere = ({ path, line }: Place) => document.uri.fsPath === path && line >= 1 && line <= document.lineCount;
      const mark = ({ line }: Place, text: string, colours: object) => {
        const { end } = document.lineAt(line - 1).range;
        // Not Markdown, and VS Code escapes it.
        const contentText = ` ${text} `.replace(/\s/g, "\u00a0");
        return { range: new vscode.Range(end, end), renderOptions: { after: { contentText, ...colours } } };
      };
      editor.setDecorations(type, [
        ...shown.lines
          .filter(isHere)
          .map((own) => mark(own, `${own.hasFocus ? "●" : "○"} ${own.text}`, own.hasFocus ? focused : {})),
        ...shown.faults.filter(isHere).map((own) => ({
          ...mark(own, `✕ ${own.text.split(/(?<=\.)\s/)[0] ?? ""}`, faulted),
          hoverMessage: new vscode.MarkdownString().appendText(own.text),
        })),
      ]);
    }
  }

  function show(found: Reply<"lines">): void {
    shown = found;
    paint();
  }

  async function read(stop: Stops["current"]): Promise<void> {
    if (!(stop instanceof Stop) || !vscode.workspace.getConfiguration().get<boolean>(SETTING)) {
      show(NOTHING);
      return;
    }
    const reply = await stop.ask("lines", {}).catch(() => NOTHING);
    if (stop === stops.current) {
      show(stop.isFocusMove ? reply : { ...reply, faults: [] });
    }
  }

  return vscode.Disposable.from(
    type,
    stops.onChange(() => {
      show(NOTHING);
    }),
    focusBar.onRead(({ stop, focus }) => (focus !== undefined || stop.isFocusMove) && read(stop)),
    vscode.window.onDidChangeVisibleTextEditors(paint),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(SETTING) && read(stops.current)),
  );
}
