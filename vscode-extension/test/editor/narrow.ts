import assert from "node:assert/strict";
import { join } from "node:path";
import type { Frame } from "playwright-core";
import { built } from "./machine.ts";
import { becomes, suite } from "./suite.ts";
import { laneCells } from "./window.ts";

/** The texts outside a table's cells that are cut short, or that reach beyond the panel. */
async function cutTexts(panel: Frame): Promise<string[]> {
  const texts = ".toolbar > *, .name, .summary, .detail, .key > *, .legend .count";
  return panel.locator(texts).evaluateAll((all) =>
    all
      .filter((own) => {
        const { left, right } = own.getBoundingClientRect();
        return own.scrollWidth > own.clientWidth + 1 || left < 0 || right > document.body.clientWidth;
      })
      .map((own) => own.textContent),
  );
}

/** The middle of the widest run of red in the map, which is the top edge of the fault's label. */
async function faultLabel(map: Frame): Promise<{ x: number; y: number }> {
  return map.locator("canvas").evaluate((canvas: HTMLCanvasElement) => {
    const { data = [] } = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height) ?? {};
    let [run, longest, end] = [0, 0, 0];
    for (let at = 0; at < data.length; at += 4) {
      run = (data[at] ?? 0) > (data[at + 2] ?? 0) + 40 ? run + 1 : 0;
      [longest, end] = run > longest ? [run, at / 4] : [longest, end];
    }
    return { x: (end % canvas.width) - longest / 2, y: Math.floor(end / canvas.width) };
  });
}

export const narrowSuite = suite(
  "panels of 300 pixels",
  (workspace) => {
    workspace.copy("tests/kernels/numbers.cu").unpack("tests/cores/numbers.nvcore.xz");
    workspace.copy("tests/kernels/halt.cu").run(built("hipcc-stand-in"), join(workspace.path, "halt.cu"), "-o", "halt");
    workspace.launchJson({ name: "many", program: "halt", args: ["400"], miDebuggerPath: built("rocgdb-stand-in") });
  },
  (scenario) => {
    scenario("no name, summary, control or key is cut off", async (window) => {
      await window.openDump("numbers.nvcore");
      await (await window.stackRow(/^numbers.*40/)).click();
      await window.panel("lanes");
      await window.command("View: Move Panel Right");
      await window.resize("panel", 300);
      const lanes = await window.showPanel("lanes");
      await becomes(() => lanes.evaluate(() => Math.abs(innerWidth - 300) < 5), true);
      await laneCells(lanes, "ratio").nth(4).hover();
      await lanes.locator(".detail", { hasText: /ratio = .*lane 4/ }).waitFor();
      await becomes(() => cutTexts(lanes), []);
      for (const name of ["memory", "dispatch"] as const) {
        const panel = await window.showPanel(name);
        await becomes(() => cutTexts(panel), []);
      }
    });

    scenario("the keyboard alone reaches every control, and a lane out of sight", async (window) => {
      const lanes = await window.showPanel("lanes");
      await window.pressIn(lanes, ".lanes", "End", "Enter");
      await window.focusIs("lane 31");
      await window.keepsKeyboard(lanes, "[data-state=current] .lanes");
      const isInSight = (own: Element) => own.getBoundingClientRect().right <= innerWidth + 1;
      assert.ok(await lanes.locator("th.focused.pointed").evaluate(isInSight));
      for (const control of ["[type=checkbox]", "select", "[type=checkbox]", "[placeholder]"]) {
        await window.page.keyboard.press("Shift+Tab");
        await lanes.locator(`.toolbar ${control}:focus`).waitFor();
      }
      await window.stopDebugging();
    });

    scenario("the fault's label in Dispatch leads to the warp that it names", async (window) => {
      await window.debug("many");
      await window.focusIs("lane 33");
      const map = await window.showPanel("dispatch");
      await window.pressIn(map, ".maps", "Control+End", "Enter");
      await window.focusIs("lane 0");
      await window.keepsKeyboard(map, "[data-state=current] .maps");
      const { x, y } = await faultLabel(map);
      await map.locator("canvas").click({ position: { x, y: y + 9 } });
      await window.focusIs("lane 33");
    });
  },
);
