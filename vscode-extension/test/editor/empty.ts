import { renameSync, symlinkSync } from "node:fs";
import { suite } from "./suite.ts";

const SIGNALLER = `#include <signal.h>
static int count;
static void note(int number) { count += number == SIGUSR1; }
int main(void) {
  signal(SIGUSR1, note);
  for (int turn = 0; turn < 3; turn++)
    raise(SIGUSR1);
  int seen = count;
  return seen;
}
`;

export const emptySuite = suite(
  "views with nothing to show",
  (workspace) => {
    renameSync(workspace.path, `${workspace.path}-real`);
    symlinkSync(`${workspace.path}-real`, workspace.path);
    workspace.unpack("tests/cores/wild.nvcore.xz").unpack("tests/cores/optimised/gather-no.nvcore.xz");
    workspace.copy("tests/kernels/halt.cu").unpack("tests/cores/halt-optimised.nvcore.xz");
    workspace.write("signaller.c", SIGNALLER).run("cc", "signaller.c", "-o", "bare");
    workspace.run("cc", "-g", "signaller.c", "-o", "signaller");
    workspace.launchJson(
      ...["bare", "signaller", "unbuilt"].map((name) => ({
        name,
        program: `\${workspaceFolder}/${name}`,
        cwd: "${workspaceFolder}",
      })),
    );
  },
  (scenario) => {
    scenario("an optimised kernel's Lanes says how to build it", async (window) => {
      await window.openDump("halt-optimised.nvcore");
      await window.focusIs("lane 1");
      await (await window.showPanel("lanes")).getByText(/No locals are known.*-G/).waitFor();
      await window.stopDebugging();
    });

    // Not the first, as VS Code can show an adapter's text only some seconds after it has started.
    scenario("a missing source is named in the editor, and the variables are shown", async (window) => {
      await window.openDump("wild.nvcore");
      await window.see(".view-line", /bugs\.cu.was.not.found/);
      await window.see(".view-line", "sourceFileMap");
      await window.command("View: Show Run and Debug");
      await window.variable(/gid =\s*165/);
      await window.stopDebugging();
    });

    scenario("a kernel with no source lines still shows its fault and its arguments", async (window) => {
      await window.openDump("gather-no.nvcore");
      await window.see(".view-line", /built.without.debug.information/);
      await window.see(".exception-widget", "warp (3,0,0)/2 lane 13");
      await window.command("View: Show Run and Debug");
      await window.variable(/argument 4 =\s*768/);
      await window.stopDebugging();
    });

    scenario("a program that is not built, or has no debug information, gets a remedy", async (window) => {
      await window.debug("unbuilt");
      await (await window.see(".monaco-dialog-box", "Build it, or correct its path")).getByText("Cancel").click();
      await window.toggleBreakpoint("signaller.c", "return seen;");
      await window.command("View: Show Run and Debug");
      await window.debug("bare");
      await window.see(".view-line", /built.without.debug.information/);
      await window.variable(/has no debug information/);
      await window.consoleSays(/bare has no debug information, so it will not stop at signaller\.c:9.*-g/);
      await window.stopDebugging();
    });

    scenario("one click ignores a signal, which the program still gets", async (window) => {
      await window.debug("signaller");
      await window.stoppedAt(7);
      await (await window.see(".statusbar-item", "Ignore SIGUSR1")).click();
      await window.stoppedAt(9);
      await window.variable(/seen =\s*3/);
    });

    scenario("a source in a folder that was opened through a link is opened once", async (window) => {
      await window.see(".tab.active:not([title*=-real], [aria-label*=-real])", "signaller.c");
      await window.page.locator(".tab", { hasText: "signaller.c" }).nth(1).waitFor({ state: "detached" });
    });
  },
);
