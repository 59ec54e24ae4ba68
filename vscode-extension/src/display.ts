// Hex display. Telling the adapter of it also tells it that this extension is there.

import * as vscode from "vscode";
import { command, showError } from "./errors.ts";
import { openSessions } from "./launch/sessions.ts";
import type { Stops } from "./stops.ts";

export function offerHex(stops: Stops): vscode.Disposable {
  let hex = false;
  const tell = async (session: vscode.DebugSession) => {
    await session.customRequest("gpusan/display", { hex });
  };
  return vscode.Disposable.from(
    stops.onMessage(({ session, message }) => {
      if (message.type === "response" && message.command === "initialize") {
        tell(session).catch(showError);
      }
    }),
    command("toggleHex", () => {
      hex = !hex;
      return Promise.all(openSessions().map(tell));
    }),
  );
}
