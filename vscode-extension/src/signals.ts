// Lets the program have a signal that it has stopped at, from now on.

import * as vscode from "vscode";
import { command } from "./errors.ts";
import type { FocusBar } from "./focus.ts";
import { Stop, type Stops } from "./stops.ts";

export function offerToIgnoreSignals(stops: Stops, focusBar: FocusBar): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("gpusan.signal", vscode.StatusBarAlignment.Left, 19);
  [item.name, item.command] = ["Ignore Signal", "gpusan.ignoreSignal"];
  let offered: { stop: Stop; signal: string } | undefined;

  function offer(next: typeof offered): void {
    offered = next;
    void vscode.commands.executeCommand("setContext", "gpusan.isAtSignal", next !== undefined);
    if (next) {
      item.text = `$(bell-slash) Ignore ${next.signal}`;
      item.tooltip = `Continue, and let the program get ${next.signal} without stopping for the rest of this run.`;
      item.show();
    } else {
      item.hide();
    }
  }

  return vscode.Disposable.from(
    item,
    stops.onChange(() => {
      // While another frame is read, a click still has the same signal to pass on.
      offer(stops.current instanceof Stop ? offered : undefined);
    }),
    focusBar.onRead(({ stop, ignorableSignal: signal }) => {
      offer(signal === undefined ? undefined : { stop, signal });
    }),
    command("ignoreSignal", async () => {
      if (!offered) {
        throw new Error("The program has not stopped at a signal that can be ignored.");
      }
      const { stop, signal } = offered;
      await stop.evaluate(`-exec handle ${signal} nostop noprint pass`);
      await stop.resume();
    }),
  );
}
