import assert from "node:assert/strict";
import { becomes, range, shows, suite } from "./suite.ts";
import { laneCells } from "./window.ts";

export const placeSuite = suite(
  "the user's place",
  (workspace) => {
    workspace.copy("tests/kernels/numbers.cu").unpack("tests/cores/numbers.nvcore.xz");
    workspace.copy("tests/kernels/bugs.cu").unpack("tests/cores/wild.nvcore.xz");
  },
  (scenario) => {
    scenario("a selected frame stays selected as the lane changes", async (window) => {
      await window.openDump("numbers.nvcore");
      await window.stoppedAt(12);
      await (await window.stackRow(/^numbers.*40/)).click();
      const lanes = await window.panel("lanes");
      // Lane 3 alone has trapped, so its stack differs from the others'.
      for (const lane of [9, 10, 3]) {
        await laneCells(lanes, "sample.slot").nth(lane).click();
        await window.focusIs(`lane ${lane}`);
        await window.variable(new RegExp(`^h =\\s*${lane / 2} |^b =\\s*${2 * lane} `));
        await window.see(".debug-call-stack .monaco-list-row.selected", /^numbers/);
        await lanes.locator("[data-state=current] th.focused", { hasText: new RegExp(`^${lane}\\D`) }).waitFor();
        await lanes.locator(".detail", { hasText: new RegExp(`^sample.slot = .*lane ${lane},`) }).waitFor();
      }
    });

    scenario("Lanes takes isnan, and a lane's row stands for its variable", async (window) => {
      const lanes = await window.panel("lanes");
      await lanes.getByPlaceholder("Add an expression").click();
      await window.enter("isnan(ratio)");
      const isTrue = async () =>
        (await laneCells(lanes, "isnan(ratio)").allTextContents()).map((own) => /1|true/.test(own));
      await becomes(
        isTrue,
        range(32, (lane) => lane).map((lane) => lane === 4 || lane === 20),
      );
      await (await window.variable(/^tid =/)).click();
      await window.menu(await window.variable(/^lane 2 =/), "Watch in Lanes");
      await shows(lanes.locator(".row-head:has(.remove) .name"), ["isnan(ratio)", "tid"]);
    });

    scenario("one click shows integers in hex, in Variables and in Lanes", async (window) => {
      const cell = laneCells(await window.panel("lanes"), "tid").nth(26);
      const toggle = window.page.locator(".part.panel").getByRole("button", { name: "Toggle Hex Display" });
      await toggle.click();
      await shows(cell, ["0x1a"]);
      await window.variable(/^tid =\s*0x3/);
      await toggle.click();
      await shows(cell, [26]);
    });

    scenario("a dump that is open is not opened again unasked", async (window) => {
      await window.openDump("numbers.nvcore");
      await window.see(".notification-list-item", "numbers.nvcore is open already.");
      await window.command("Notifications: Clear All Notifications");
      await window.stopDebugging();
    });

    scenario("another program starts with none of the last one's choices", async (window) => {
      await window.openDump("wild.nvcore");
      await window.focusIs("warp (2,0,0)/1 lane 5");
      const lanes = await window.showPanel("lanes");
      await laneCells(lanes, "to").nth(5).waitFor();
      await shows(lanes.locator(".remove"), []);
    });

    scenario("the guilty lane is not called a departure from the fault", async (window) => {
      const lanes = await window.panel("lanes");
      for (const lane of [4, 5]) {
        await laneCells(lanes, "to").nth(lane).click();
        await window.focusIs(`lane ${lane}`);
      }
      const banner = await window.see(".exception-widget", "lane 5");
      assert.doesNotMatch(await banner.innerText(), /left the fault/);
    });

    scenario("the faulted warp's name can be read in Call Stack", async (window) => {
      const row = await window.stackRow(/^warp \(2,0,0\)\/1/);
      const [name, state] = await Promise.all([".name", ".state"].map((part) => row.locator(part).boundingBox()));
      assert.ok(name && state && name.width > 2 * state.width, JSON.stringify({ name, state }));
    });

    scenario("the fault stays marked in the source when its banner has gone", async (window) => {
      const faults = async () => (await window.sourceMarks()).filter((mark) => mark.startsWith("✕")).length;
      await window.showConsole();
      await window.enter("item 128");
      await window.focusIs("warp (2,0,0)/0 lane 0");
      await becomes(faults, 0);
      await window.enter("item 165");
      await window.focusIs("warp (2,0,0)/1 lane 5");
      await becomes(faults, 1);
    });
  },
);
