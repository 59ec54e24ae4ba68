import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./machine.ts";
import { becomes, range, shows, suite } from "./suite.ts";
import { laneCells } from "./window.ts";

export const dumpSuite = suite(
  "the halt-8 dump, under cuda-gdb",
  (workspace) => workspace.copy("tests/kernels/halt.cu").unpack("tests/cores/halt-8.nvcore.xz"),
  (scenario) => {
    scenario("it opens from its context menu, with the lanes in the source and the panel", async (window) => {
      await window.openDump("halt-8.nvcore");
      await window.stoppedAt(8);
      await window.focusIs("warp (2,0,0)/1 lane 1");
      await becomes(async () => (await window.sourceMarks())[0], "● lane 1; lanes 3, 5, … 31 waiting");
      await shows(
        laneCells(await window.panel("lanes"), "gid"),
        range(32, (lane) => (lane % 2 ? 160 + lane : "·")),
      );
    });

    scenario("a click or the keyboard focuses a lane, and the editor follows", async (window) => {
      const lanes = await window.panel("lanes");
      await laneCells(lanes, "gid").nth(6).click();
      await window.focusIs("lane 6");
      await window.stoppedAt(24);
      await shows(
        laneCells(lanes, "p.weight"),
        range(32, (lane) => 16 + lane / 2),
      );
      await window.pressIn(lanes, ".lanes", "ArrowRight", "Enter");
      await window.focusIs("lane 7");
      await window.stoppedAt(8);
      await window.pressIn(lanes, ".lanes", "Home", "Enter");
      await window.focusIs("lane 0");
    });

    scenario("expressions and registers are rows, and an outlier is marked", async (window) => {
      const lanes = await window.panel("lanes");
      const watch = "gid == 169 ? -1 : gid";
      await lanes.getByPlaceholder("Add an expression").fill(watch);
      await window.page.keyboard.press("Enter");
      await shows(laneCells(lanes, watch).and(lanes.locator(".outlier")), [-1]);
      await lanes.getByRole("button", { name: "1 outlier" }).click();
      await shows(lanes.locator(".detail"), [`${watch} = -1 · outlier · lane 9, item (169,0,0), divergent`]);
      await window.page.keyboard.press("Delete");
      await shows(laneCells(lanes, watch), []);
      await lanes.getByLabel("Registers").selectOption("i32");
      await shows(
        laneCells(lanes, "R26"),
        range(32, (lane) => 160 + lane),
      );
      await lanes.getByLabel("Registers").selectOption("off");
    });

    scenario("the dispatch map names the faulted warp, and a click or a key focuses another", async (window) => {
      const map = await window.showPanel("dispatch");
      await shows(map.locator(".legend button"), ["✕halt.cu:81 warp", "halt.cu:257 warps"]);
      await map.locator("canvas").click({ position: { x: 30, y: 60 } });
      await window.focusIs("warp (0,0,0)/0 lane 0");
      await window.stoppedAt(25);
      await window.pressIn(map, ".maps", "End", "Enter");
      await window.focusIs("warp (3,0,0)/0 lane 0");
    });

    scenario("the status bar changes the focus", async (window) => {
      await (await window.focusIs("lane 0")).click();
      await (await window.see(".quick-input-box input[placeholder*=lane]")).fill("item 70");
      await window.pick("go there");
      await (await window.focusIs("warp (1,0,0)/0 lane 6")).click();
      await window.pick(/^lane 4item/);
      await window.focusIs("warp (1,0,0)/0 lane 4");
    });

    scenario("a mistyped lane is explained, and a number that is no lane is a work-item", async (window) => {
      for (const [typed, message] of [
        ["lane 99", "There is no lane 99"],
        ["nowhere", "“nowhere” names no place"],
        ["165", undefined],
      ] as const) {
        await (await window.focusIs("lane 4")).click();
        await window.see(".quick-input-box input[placeholder*=lane]");
        await window.enter(typed);
        await (message ? window.see(".notification-list-item", message) : window.focusIs("warp (2,0,0)/1 lane 5"));
      }
      await window.command("Notifications: Clear All Notifications");
    });

    scenario("the next console command is never typed into the source", async (window) => {
      await window.showConsole();
      for (const [line, focus, sourceLine] of [
        ["find gid == 7", "warp (0,0,0)/0 lane 7", 25],
        ["item 161", "warp (2,0,0)/1 lane 1", 8],
        ["lane 6", "warp (2,0,0)/1 lane 6", 24],
        ["lane 1", "warp (2,0,0)/1 lane 1", 8],
        ["item 70", "warp (1,0,0)/0 lane 6", 25],
      ] as const) {
        await window.enter(line);
        await window.focusIs(focus);
        await window.stoppedAt(sourceLine);
        await window.keepsKeyboard(window.page, ".repl-input-wrapper");
      }
    });

    scenario("nor is an expression that is begun as a lane is clicked", async (window, workspace) => {
      await (await window.showPanel("dispatch")).locator(".legend button").first().click();
      await window.focusIs("warp (2,0,0)/1 lane 1");
      const lanes = await window.showPanel("lanes");
      await laneCells(lanes, "gid").nth(6).click();
      await lanes.getByPlaceholder("Add an expression").click();
      await window.page.keyboard.type("gid + tid + 1000\n", { delay: 60 });
      await shows(laneCells(lanes, "gid + tid + 1000").first(), [1192]);
      assert.equal(await window.page.locator(".tab.dirty").count(), 0);
      assert.deepEqual(
        readFileSync(join(workspace.path, "halt.cu")),
        readFileSync(join(ROOT, "tests/kernels/halt.cu")),
      );
    });

    scenario("the panels follow the theme", async (window) => {
      const cell = laneCells(await window.showPanel("lanes"), "gid").first();
      const isDark = () =>
        cell.evaluate((own) => {
          const [text = 0, ground = 0] = [getComputedStyle(own).color, own.style.backgroundColor].map((colour) =>
            Number(/\d+/.exec(colour)),
          );
          return text > ground;
        });
      assert.equal(await isDark(), false);
      await window.useTheme("Dark High Contrast");
      await becomes(isDark, true);
    });

    scenario("nothing of a session that has ended is left on show", async (window) => {
      await window.stopDebugging();
      const lanes = await window.panel("lanes");
      await lanes.getByText("Nothing is being debugged").waitFor();
      assert.equal(await lanes.locator("table").isVisible(), false);
      await becomes(() => window.sourceMarks(), []);
    });
  },
);
