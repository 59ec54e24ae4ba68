// Writes the manual's pictures, from real dumps in a real VS Code.

import { join } from "node:path";
import { Server } from "./server.ts";
import type { Window } from "./window.ts";

const folder = process.argv[2] ?? ".";
const large = process.env.GPUSAN_LARGE_DUMP;

async function open(window: Window, dump: string): Promise<void> {
  await window.openDump(dump);
  await window.see(".exception-widget");
}

const server = new Server();
try {
  await server.start();
  const workspace = server.workspace("kernels").copy("tests/kernels/bugs.cu").copy("tests/kernels/halt.cu");
  workspace.unpack("tests/cores/wild.nvcore.xz");
  workspace.write(".vscode/settings.json", '{ "breadcrumbs.enabled": false }');
  if (large !== undefined) {
    workspace.run("ln", "-s", large, "large.nvcore");
  }
  const window = await server.open(workspace, { width: 1440, height: 720, scale: 1.5 });
  await open(window, "wild.nvcore");
  await window.useTheme("Dark Modern");
  await window.command("View: Show Run and Debug");
  await window.command("View: Set Panel Alignment to Justify");
  for (const pane of ["Watch", "Call Stack", "Breakpoints"]) {
    await (await window.see(".pane-header .title", pane)).click();
  }
  await window.resize("sidebar", 422);
  await window.variable(/gid/);
  const lanes = await window.showPanel("lanes");
  await lanes.getByPlaceholder("Add an expression").fill("gid % 4");
  await window.page.keyboard.press("Enter");
  await lanes.getByText("gid % 4", { exact: true }).waitFor();
  await lanes.getByPlaceholder("Add an expression").blur();
  await lanes.locator("td.outlier").last().hover();
  await window.page.screenshot({ path: join(folder, "vscode.png") });
  await window.stopDebugging();

  if (large !== undefined) {
    await open(window, "large.nvcore");
    await (await window.showPanel("dispatch")).locator("canvas").waitFor();
    await window.page.locator(".part.panel").screenshot({ path: join(folder, "dispatch.png") });
  }
} finally {
  await server.stop();
}
