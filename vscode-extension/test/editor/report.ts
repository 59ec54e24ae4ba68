import { readFileSync } from "node:fs";
import { join } from "node:path";
import { built, ROOT } from "./machine.ts";
import { becomes, suite } from "./suite.ts";
import type { Window } from "./window.ts";

const TWO_FAULTS = `#include <limits.h>
int main(int count, char **values) {
  int big = INT_MAX;
  big += count;
  return 1 << (count + 40);
}
`;

/** Assembled in compute-sanitizer's form, for tile.cu. */
function finding(line: number, thread: number): string {
  return `========= Uninitialized __global__ memory read of size 4 bytes
=========     at tile_sum(const float *, float *)+0x310 in /build/tile.cu:${line}
=========     by thread (${thread},0,0) in block (0,0,0)
=========     Address 0x7f55d8800400
========= \n`;
}

async function problem(window: Window, text: string | RegExp) {
  await window.command("View: Focus Problems");
  return window.see(".markers-panel .monaco-list-row", text);
}

export const reportSuite = suite(
  "sanitizers' reports",
  (workspace) => {
    const log = readFileSync(join(ROOT, "reports/tests/logs/nvidia/overrun.log"), "utf8");
    workspace.copy("tests/kernels/bugs.cu").write("${command:x} 100%.log", log.replaceAll("\n", "\r\n"));
    workspace.copy("tests/kernels/tile.cu").run(built("hipcc-stand-in"), join(workspace.path, "tile.cu"), "-o", "tile");
    workspace.write("tile.log", `========= COMPUTE-SANITIZER\n${finding(16, 3)}${finding(23, 37)}`);
    workspace.write("faults.c", TWO_FAULTS).run("cc", "-g", "-fsanitize=undefined", "faults.c", "-o", "faults");
    workspace.launchJson(
      { name: "kernel", program: "${workspaceFolder}/tile", args: ["1"], miDebuggerPath: built("rocgdb-stand-in") },
      { name: "checked", program: "${workspaceFolder}/faults" },
    );
  },
  (scenario) => {
    scenario("a log opens from its context menu, whatever its name, and fills Problems", async (window) => {
      await window.menu(await window.file("${command:x} 100%.log"), "Open Sanitizer Log");
      await window.stoppedAt(9);
      await window.see(".exception-widget", "thread (37,0,0) in block (2,0,0)");
      await problem(window, /Invalid __global__ write of size 4 bytes.*\[Ln 9,/);
      await window.stopDebugging();
    });

    scenario("Debug this finding reads the log at that finding", async (window) => {
      await (await problem(window, "cudaFree")).getByText("Debug this finding").click();
      await window.pick("Read the log");
      await window.stoppedAt(44);
      await window.stopDebugging();
    });

    scenario("a program that was tried for a finding is not tried again unasked", async (window) => {
      const ask = async () => (await problem(window, "cudaFree")).getByText("Debug this finding").click();
      await ask();
      await window.pick(/^faults/);
      await window.stoppedAt(4);
      await ask();
      await window.pick("Read the log");
      await window.stoppedAt(44);
      await window.stopDebugging();
      await window.command("GPU: Clear Sanitizer Findings");
    });

    scenario("with a program, it runs past earlier findings to the guilty lane", async (window) => {
      await window.menu(await window.file("tile.log"), "Show Sanitizer Findings in Problems");
      await (await problem(window, "(37,0,0)")).click({ position: { x: 200, y: 10 } });
      await window.see(".statusbar-item", "Ln 23,");
      await window.command("Quick Fix...");
      await window.see(".action-widget .monaco-list-row", "Debug this finding");
      await window.page.keyboard.press("Enter");
      await window.pick("kernel");
      await window.focusIs("lane 37");
      await window.stoppedAt(23);
      await window.stopDebugging();
      await window.command("GPU: Clear Sanitizer Findings");
    });

    scenario("a running program's findings appear, and each can be reached again", async (window) => {
      await window.debug("checked");
      await window.stoppedAt(4);
      await problem(window, "signed integer overflow");
      await window.command("Debug: Continue");
      await window.stoppedAt(5);
      await window.stopDebugging();
      await window.command("View: Close All Editors");
      await (await problem(window, "shift exponent")).getByText("Debug this finding").click();
      await window.stoppedAt(5);
      await becomes(() => window.page.locator(".markers-panel").getByText("Debug this finding").count(), 2);
      await window.stopDebugging();
    });
  },
);
