import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { built, ROOT } from "./machine.ts";
import { range, shows, suite } from "./suite.ts";

export const memorySuite = suite(
  "the memory panel",
  (workspace) => {
    const tile = readFileSync(join(ROOT, "tests/kernels/tile.cu"), "utf8");
    workspace
      .copy("tests/kernels/halt.cu")
      .unpack("tests/cores/halt-8.nvcore.xz")
      .write("tile.hip", tile.replace("tile[tid] = in[gid];", 'tile[tid] = tid == 40 ? __builtin_nanf("") : in[gid];'))
      .run(built("hipcc-stand-in"), join(workspace.path, "tile.hip"), "-o", "tile")
      .launchJson({ name: "tile", program: "tile", args: ["1"], miDebuggerPath: built("rocgdb-stand-in") });
  },
  (scenario) => {
    scenario("local memory has a type, a row width, and an index on hover", async (window) => {
      await window.menu(await window.file("halt-8.nvcore"), "Open Core Dump");
      await window.stoppedAt(8);
      const memory = await window.showPanel("memory");
      const cells = memory.locator("td.cell");
      await shows(
        cells,
        range(64, (at) => 128 + at),
      );
      await cells.nth(17).hover();
      await shows(memory.locator(".detail"), ["tile[17] = 145 · local#0x444"]);
      await memory.getByLabel("Row", { exact: true }).fill("32");
      await shows(memory.locator("tbody th"), [0, 32]);
      await memory.getByLabel("Pointer or address").fill("local#0x400");
      await window.page.keyboard.press("Enter");
      await memory.getByText("lane 0").waitFor();
      await memory.getByLabel("Type").selectOption("e4m3fnuz");
      await memory.getByLabel("Count").fill("16");
      await window.page.keyboard.press("Enter");
      await memory.getByText("16 × e4m3fnuz").waitFor();
      await memory.getByLabel("Variable").selectOption("tile");
      await shows(cells.first(), [128]);
    });

    scenario("an answer does not wipe what is being typed", async (window) => {
      const memory = await window.panel("memory");
      const [source, count] = [memory.getByLabel("Pointer or address"), memory.getByLabel("Count")];
      for (const [input, typed, type] of [
        [count, "8", "u16"],
        [source, "local#0x4", "u8"],
      ] as const) {
        await input.fill(typed);
        await memory.getByLabel("Type").selectOption(type);
        await memory.getByText(`× ${type} at`).waitFor();
        assert.equal(await input.inputValue(), typed);
      }
      await source.fill("");
    });

    scenario("a NaN in local memory is marked and found", async (window) => {
      await window.stopDebugging();
      await window.toggleBreakpoint("tile.hip", "if (tid % 2 == 1)");
      await window.debug("tile");
      await window.focusIs("lane 0");
      const memory = await window.showPanel("memory");
      await shows(memory.locator("td.non-finite"), ["NaN"]);
      await memory.getByRole("button", { name: "1 NaN" }).click();
      await shows(memory.locator(".detail"), ["tile[40] = NaN · local#0xa0"]);
    });
  },
);
