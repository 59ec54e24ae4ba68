// Says in the status bar that Step Back is showing a recorded stop, and leads back to the present.

import * as vscode from "vscode";
import { command } from "./errors.ts";
import { Stop, type Stops } from "./stops.ts";

export function markRecording(stops: Stops): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("gpusan.recording", vscode.StatusBarAlignment.Left, 21);
  [item.name, item.command] = ["Recorded Stop", "gpusan.leaveRecording"];
  item.tooltip = "The program is further on. Click to return to the present.";
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  let shown: Stop | undefined;
  return vscode.Disposable.from(
    item,
    stops.onChange(() => {
      const stop = stops.current;
      if (stop instanceof Stop && stop.recording !== undefined) {
        [shown, item.text] = [stop, `$(history) ${stop.recording}`];
        item.show();
      } else {
        shown = undefined;
        item.hide();
      }
    }),
    command("leaveRecording", async () => {
      // In the present, a second click's request would run the program.
      const stop = shown;
      shown = undefined;
      await stop?.resume();
    }),
  );
}
