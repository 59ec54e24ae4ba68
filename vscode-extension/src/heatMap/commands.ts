// The commands that put something in the heat map.

import * as vscode from "vscode";
import { command } from "../errors.ts";
import type { MemoryQuery } from "../memoryProtocol.ts";
import type { Panel } from "../panels.ts";
import type { Stops } from "../stops.ts";
import { type ClickedRow, Rows } from "./rows.ts";

/** `inEditor` gives the expression for a command that does not come from a row. */
export function heatMapCommands(
  panel: Panel<"memory">,
  stops: Stops,
  inEditor: (clicked: ClickedRow | undefined) => Promise<string | undefined>,
): vscode.Disposable {
  const sessions = new WeakMap<vscode.DebugSession, Rows>();
  const rowsOf = (session: vscode.DebugSession | undefined) => (session && sessions.get(session)) ?? new Rows();
  const show = async (query: MemoryQuery) => {
    await panel.setQuery(query);
    await panel.show({ preserveFocus: true });
  };
  return vscode.Disposable.from(
    stops.onMessage(({ session, message }) => {
      const rows = rowsOf(session);
      sessions.set(session, rows);
      rows.hear(message);
    }),
    command("showAsHeatMap", async (clicked?: ClickedRow) => {
      const query = clicked?.variable
        ? rowsOf(vscode.debug.activeDebugSession).source(clicked.variable, clicked.container)
        : { source: await inEditor(clicked) };
      if (query.source) {
        await show(query);
      }
    }),
    command("compareHeatMap", async (clicked: unknown) => {
      const options = { title: "Reference", filters: { "NumPy or safetensors": ["npy", "npz", "safetensors"] } };
      const file = clicked instanceof vscode.Uri ? clicked : (await vscode.window.showOpenDialog(options))?.[0];
      if (file) {
        await show({ ...panel.query, reference: file.fsPath });
      }
    }),
  );
}
