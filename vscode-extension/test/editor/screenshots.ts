// Writes the manual's pictures, from real dumps in a real VS Code.

import { join } from "node:path";
import { Server } from "./server.ts";
import { eventually, type Window } from "./window.ts";

const folder = process.argv[2] ?? ".";
const large = process.env.GPUSAN_LARGE_DUMP;

async function open(window: Window, dump: string): Promise<void> {
  await window.menu(await window.file(dump), "Open Core Dump");
  await window.see(".exception-widget");
}

async function savePanel(window: Window, name: string): Promise<void> {
  await window.page.locator(".part.panel").screenshot({ path: join(folder, name) });
  await window.stopDebugging();
}

const server = new Server();
try {
  await server.start();
  const workspace = server.workspace("kernels").copy("tests/kernels/bugs.cu").copy("tests/kernels/halt.cu");
  workspace.unpack("tests/cores/wild.nvcore.xz").unpack("tests/cores/halt-8.nvcore.xz");
  workspace.write(".vscode/settings.json", '{ "breadcrumbs.enabled": false, "debug.toolBarLocation": "floating" }');
  if (large !== undefined) {
    workspace.run("ln", "-s", large, "large.nvcore");
  }
  const window = await server.open(workspace, { width: 1400, height: 740, scale: 1.5 });
  await window.useTheme("Dark Modern");

  await open(window, "wild.nvcore");
  await window.command("View: Show Run and Debug");
  await window.command("View: Set Panel Alignment to Justify");
  await (await window.see(".pane-header", "Watch")).click();
  await (await window.see(".pane-header", "Breakpoints")).click();
  const lanes = await window.showPanel("lanes");
  await lanes.getByPlaceholder("Add an expression").fill("*to");
  await window.page.keyboard.press("Enter");
  await lanes.getByText("*to", { exact: true }).waitFor();
  await window.see(".debug-variables .monaco-list-row", "gid");
  await lanes.getByPlaceholder("Add an expression").blur();
  await lanes.locator("td.outlier").last().hover();
  await eventually(() => window.page.screenshot({ path: join(folder, "vscode.png") }));
  await window.stopDebugging();

  if (large !== undefined) {
    await open(window, "large.nvcore");
    await (await window.showPanel("dispatch")).locator("canvas").waitFor();
    await savePanel(window, "dispatch.png");
  }

  await window.useTheme("Light Modern");
  await open(window, "halt-8.nvcore");
  await (await window.showPanel("memory")).locator("td.cell").nth(37).hover();
  await savePanel(window, "local-memory.png");
} finally {
  await server.stop();
}
