// The adapter's sessions, from the moment that each begins to launch.

import * as vscode from "vscode";
import { DEBUG_TYPE } from "../protocol.ts";

const sessions = new Set<vscode.DebugSession>();

export function trackSessions(): vscode.Disposable {
  return vscode.debug.registerDebugAdapterTrackerFactory(DEBUG_TYPE, {
    createDebugAdapterTracker(session) {
      sessions.add(session);
      const forget = () => void sessions.delete(session);
      return { onWillStopSession: forget, onExit: forget };
    },
  });
}

export function openSessions(): vscode.DebugSession[] {
  return [...sessions];
}

export async function stopAll(unwanted: vscode.DebugSession[]): Promise<void> {
  await Promise.all(unwanted.map(async (session) => vscode.debug.stopDebugging(session)));
}
