import { shows, suite } from "./suite.ts";
import { laneCells } from "./window.ts";

export const walkthroughSuite = suite(
  "the walkthrough",
  (workspace) => workspace.write("notes.txt", ""),
  (scenario) => {
    scenario("it opens the packed dump with its source, and leads to the guilty lane", async (window) => {
      await window.command("Welcome: Open Walkthrough");
      await window.pick("Get started with GPU debugging");
      await (await window.see(".getting-started-step", "Open the sample dump")).click();
      await (await window.see(".getting-started-step .monaco-button", "Open the Sample Dump")).click();
      await window.see(".tab", "bugs.cu");
      await window.see(".exception-widget", "lane 5");
      await (await window.see(".getting-started-step", "Find the guilty lane")).click();
      await (await window.see(".getting-started-step .monaco-button", "Show Lanes")).click();
      const lanes = await window.panel("lanes");
      const red = laneCells(lanes, "to").and(lanes.locator(".outlier"));
      await shows(red, ["0x40"]);
      await window.focusIs("lane 5");
      await laneCells(lanes, "to").nth(4).click();
      await window.focusIs("lane 4");
      await red.click();
      await window.focusIs("lane 5");
      await window.see(".getting-started-step", "Find the guilty lane");
      await window.command("View: Show Run and Debug");
      await window.variable(/^gid\W+165\b/);
      await window.stopDebugging();
    });
  },
);
