// The memory panel has the vendor's name. A tab's title is fixed by the manifest, so there is a view for each name.

import * as vscode from "vscode";
import { command, showError } from "./errors.ts";
import type { FocusBar } from "./focus.ts";
import type { Panel } from "./panels.ts";

export const MEMORY_VIEWS = ["sharedMemory", "lds"] as const;
/** The scope's name under ROCgdb. */
const AMD_SCOPE = "Local Memory";

export function titleByVendor(panel: Panel<"memory">, focusBar: FocusBar): vscode.Disposable {
  async function use(view: (typeof MEMORY_VIEWS)[number]): Promise<void> {
    if (view !== panel.viewName) {
      const wasVisible = panel.isVisible;
      panel.viewName = view;
      await vscode.commands.executeCommand("setContext", "gpusan.hasLds", view === "lds");
      if (wasVisible) {
        await panel.show({ preserveFocus: true });
      }
    }
  }

  return vscode.Disposable.from(
    focusBar.onRead(({ focus, memoryScope }) => {
      if (focus) {
        use(memoryScope === AMD_SCOPE ? "lds" : "sharedMemory").catch(showError);
      }
    }),
    command("memory.focus", () => panel.show({ preserveFocus: false })),
  );
}
