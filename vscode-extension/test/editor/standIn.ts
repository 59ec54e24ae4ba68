import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { built, ROOT } from "./machine.ts";
import { becomes, range, shows, suite } from "./suite.ts";
import { laneCells } from "./window.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

export const standInSuite = suite(
  "a live kernel, on the stand-in for ROCgdb",
  (workspace) => {
    const tile = readFileSync(join(ROOT, "tests/kernels/tile.cu"), "utf8");
    const kernel = tile
      .replace("int tid = threadIdx.x;", `$& char note[] = "${MARKUP}";`)
      .replace("tile[tid] = in[gid];", 'tile[tid] = tid == 40 ? __builtin_nanf("") : in[gid];');
    workspace
      .write("<b>tile.hip", kernel)
      .run(built("hipcc-stand-in"), join(workspace.path, "<b>tile.hip"), "-o", "tile")
      .launchJson({
        name: "tile",
        program: "tile",
        args: ["2"],
        miDebuggerPath: built("rocgdb-stand-in"),
        logFile: "dap.trace",
      });
  },
  (scenario) => {
    scenario("a breakpoint in a .hip file stops a wave of 64 lanes", async (window) => {
      await window.toggleBreakpoint("<b>tile.hip", "if (tid % 2 == 1)");
      await window.debug("tile");
      await window.focusIs("lane 0");
      await shows(
        laneCells(await window.panel("lanes"), "gid"),
        range(64, (lane) => lane),
      );
      await becomes(() => window.sourceMarks(), ["● lanes 0-63"]);
    });

    scenario("a branch dims the lanes that it masks, and a step shows what changed", async (window) => {
      const lanes = await window.panel("lanes");
      await window.step(22);
      await becomes(() => window.sourceMarks(), ["● lanes 0, 2, … 62 (32 inactive)"]);
      await shows(
        laneCells(lanes, "gid").and(lanes.locator(".inactive")),
        range(32, (at) => 2 * at + 1),
      );
      await becomes(() => lanes.locator("td.changed").count(), 31);
      await laneCells(lanes, "sum").nth(1).hover();
      await shows(lanes.locator(".detail"), ["sum = 187.5 · was 62.5 · may be stale · lane 1, item (1,0,0), inactive"]);
    });

    scenario("markup in a string or a file's name stays text, under a strict policy", async (window) => {
      const lanes = await window.showPanel("lanes");
      await lanes.getByText(MARKUP).waitFor();
      assert.equal(await lanes.locator("img").count(), 0);
      const map = await window.showPanel("dispatch");
      await map.locator(".legend .name", { hasText: "<b>tile.hip:22" }).waitFor();
      const hasRun = await map.evaluate(() => {
        const script = document.createElement("script");
        script.textContent = "document.title = 'ran'";
        document.body.append(script);
        return document.title === "ran";
      });
      assert.equal(hasRun, false);
    });

    scenario("a step asks only for the panel that is visible", async (window, workspace) => {
      const trace = () => readFileSync(join(workspace.path, "dap.trace"), "utf8");
      const lanes = await window.showPanel("lanes");
      const start = trace().length;
      const asked = () =>
        [
          ...new Set(
            trace()
              .slice(start)
              .match(/gpusan\/\w+/g),
          ),
        ].sort();
      await window.step(23);
      await shows(laneCells(lanes, "sum").first(), [-63]);
      await becomes(asked, ["gpusan/focus", "gpusan/lanes", "gpusan/lines"]);
      await window.showConsole();
      const hidden = trace().length;
      await window.step(24);
      await becomes(() => window.sourceMarks(), ["● lanes 0-63"]);
      assert.doesNotMatch(trace().slice(hidden), /gpusan\/(lanes|memory|heatMap|dispatch)/);
    });

    scenario("the memory panel has AMD's name", async (window) => {
      await window.see(".part.panel .composite-bar .action-label", /^Shared Memory \(LDS\)$/);
    });

    scenario("a wave's row in Call Stack leads the panels to the wave that Step moves", async (window) => {
      // The other wave's hit would be reported in place of its step.
      await window.command("Remove All Breakpoints");
      const lanes = await window.showPanel("lanes");
      await (await window.stackRow(/^wave \(1,0,0\)\/0/)).click();
      await window.focusIs("wave (1,0,0)/0 #5 lane 0");
      await shows(laneCells(lanes, "gid").first(), [64]);
      await window.variable(/gid =\s*64/);
      await window.step(22);
      await window.focusIs("wave (1,0,0)/0 #5 lane 0");
    });

    scenario("a recorded stop is marked, and nothing of the present is shown at it", async (window, workspace) => {
      const lanes = await window.panel("lanes");
      // A step that overtakes the editor's read of the locals leaves them unrecorded.
      const sinceStop = () => readFileSync(join(workspace.path, "dap.trace"), "utf8").split('"event":"stopped"').pop();
      await becomes(() => /"name":"sum".*"command":"variables"/.test(sinceStop() ?? ""), true);
      await window.step(23);
      await window.variable(/^sum =\s*-127/);
      await window.page.locator(".debug-toolbar .codicon-debug-step-back").click();
      await window.stoppedAt(22);
      const mark = await window.see(".statusbar-item", "Recorded stop, 1 step back");
      await window.variable(/^sum =\s*127/);
      await lanes.getByText("This panel shows only the present").waitFor();
      assert.equal(await lanes.locator("table").isVisible(), false);
      await becomes(() => window.sourceMarks(), []);
      await mark.click();
      await window.stoppedAt(23);
      await shows(laneCells(await window.panel("lanes"), "sum").first(), [-127]);
      await window.stopDebugging();
    });
  },
);
