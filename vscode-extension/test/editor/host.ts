import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { becomes, shows, suite } from "./suite.ts";
import type { Window } from "./window.ts";

const CPPDBG = `{
  // Written for cppdbg.
  "version": "0.2.0",
  "configurations": [
    {
      "name": "with an input",
      "type": "cppdbg", // the C/C++ extension
      "request": "launch",
      "program": "\${workspaceFolder}/build/plain",
      "args": ["\${input:word}"],
      "MIMode": "gdb",
      "setupCommands": [{ "text": "-enable-pretty-printing", "ignoreFailures": true }],
    },
    { "name": "by CMake", "type": "cuda-gdb", "request": "launch", "program": "\${command:cmake.launchTargetPath}" },
    /* Nsight's own picker. */
    { "name": "picked", "type": "cuda-gdb", "request": "attach", "processId": "\${command:cuda.pickProcess}" }
  ],
  "inputs": [{ "id": "word", "type": "promptString", "description": "A word" }]
}
`;
/** Lets a debugger that is not its parent attach. */
const WAITER = `#include <sys/prctl.h>
#include <unistd.h>
int main(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  for (int turn = 0;; turn++)
    usleep(1000);
}
`;

async function stopsInSquare(window: Window): Promise<void> {
  await window.stoppedAt(8);
  await window.command("View: Show Run and Debug");
  await window.variable(/area =\s*0/);
}

export const hostSuite = suite(
  "a live host program, under gdb",
  (workspace) => {
    workspace.copy("tests/programs/plain.c").write("waiter.c", WAITER);
    workspace.write("build/CMakeCache.txt", "").run("cc", "-g", "plain.c", "-o", "build/plain");
    workspace.write(".vscode/settings.json", '{ "cmake.debugConfig": { "type": "gpusan-gdb" } }');
    for (const name of ["a.cpp", "a.cu", "a.cl", "a.f90", "a.f", "a.py"]) {
      workspace.write(name, "code\n");
    }
  },
  (scenario) => {
    scenario("F5 works with no launch.json", async (window) => {
      await window.toggleBreakpoint("plain.c", "return area;");
      await window.page.keyboard.press("F5");
      await stopsInSquare(window);
    });

    scenario("a host thread has no lanes, and its arrays have heat maps", async (window) => {
      await (await window.showPanel("lanes")).getByText("This is a host thread").waitFor();
      await (await window.see(".debug-call-stack .monaco-list-row", /^main/)).click();
      await window.menu(await window.variable(/three =/), "Show as Heat Map");
      await shows((await window.panel("memory")).locator("td.cell"), [7, 8, 9]);
      await window.stopDebugging();
    });

    scenario("the Debug button of CMake Tools' stand-in starts it", async (window) => {
      await window.command("CMake: Debug");
      await stopsInSquare(window);
      await window.stopDebugging();
    });

    scenario("cppdbg's and Nsight's entries are converted, and keep their comments", async (window, workspace) => {
      await window.command("View: Close All Editors");
      workspace.write(".vscode/launch.json", CPPDBG);
      await window.command("GPU: Convert cppdbg and Nsight Configurations");
      await window.see(".notification-list-item", "Converted 3 configurations.");
      const expected = CPPDBG.replace(/"cppdbg"|"cuda-gdb"/g, '"gpusan-gdb"').replace("cuda.pick", "pick");
      await becomes(() => readFileSync(join(workspace.path, ".vscode/launch.json"), "utf8"), expected);
    });

    scenario("they run, with an input and with CMake's launch target", async (window) => {
      await window.debug("with an input");
      await (await window.see(".quick-input-message", "A word")).waitFor();
      await window.page.keyboard.type("two words\n");
      await stopsInSquare(window);
      await (await window.see(".debug-call-stack .monaco-list-row", /^main/)).click();
      await window.variable(/argc =\s*2/);
      await window.stopDebugging();
      await window.debug("by CMake");
      await stopsInSquare(window);
      await window.stopDebugging();
    });

    scenario("the process picker attaches", async (window, workspace) => {
      workspace.run("cc", "-g", "waiter.c", "-o", "waiter");
      const waiter = spawn(join(workspace.path, "waiter"), { stdio: "ignore" });
      try {
        await window.toggleBreakpoint("waiter.c", "usleep");
        await window.debug("picked");
        await (await window.see(".quick-input-title", "Process to attach to")).waitFor();
        await window.page.locator(".quick-input-box input").fill(join(workspace.path, "waiter"));
        await window.pick(`waiter${waiter.pid ?? ""}`);
        await window.stoppedAt(6);
        await window.stopDebugging();
        assert.equal(waiter.exitCode ?? waiter.signalCode, null);
      } finally {
        waiter.kill("SIGKILL");
      }
    });

    scenario("C++, CUDA, OpenCL, Fortran and Python take breakpoints", async (window) => {
      for (const name of ["a.cpp", "a.cu", "a.cl", "a.f90", "a.f", "a.py"]) {
        await window.toggleBreakpoint(name, "code");
      }
    });

    scenario("every snippet makes a configuration that fits the schema", async (window, workspace) => {
      const manifest = readFileSync(join(import.meta.dirname, "../../package.json"), "utf8");
      const bodies = (JSON.parse(manifest) as Manifest).contributes.debuggers[0].configurationSnippets;
      const filled = JSON.stringify(bodies.map(({ body }) => body))
        .replace(/"\^\\"(.*?)\\""/g, '"$1"')
        .replace(/\$\{\d:(.*?)\}/g, "$1")
        .replaceAll("\\\\$", "$");
      workspace.launchJson(...(JSON.parse(filled) as object[]), { name: "wrong", maxWaves: [] });
      await window.goToFile("launch.json");
      await window.command("View: Focus Problems");
      const problems = window.page.locator(".markers-panel .marker-message-line");
      const messages = async () => (await problems.allTextContents()).map((text) => text.split("[Ln")[0]);
      await becomes(messages, ["Incorrect type. Expected one of integer, string."]);
    });
  },
);

interface Manifest {
  contributes: { debuggers: [{ configurationSnippets: { body: object }[] }] };
}
