// Writes the manual's pictures, from real dumps in a real VS Code.

import { join } from "node:path";
import { Server } from "./server.ts";
import type { Window } from "./window.ts";

const folder = process.argv[2] ?? ".";
const large = process.env.GPUSAN_LARGE_DUMP;

async function open(window: Window, dump: string): Promise<void> {
  await window.menu(await window.file(dump), "Open Core Dump");
  await window.see(".exception-widget");
}

async function widenSideBar({ page }: Window, edge: number): Promise<void> {
  const { x = 0, width = 0 } = (await page.locator(".part.sidebar").boundingBox()) ?? {};
  await page.mouse.move(x + width, 200);
  await page.mouse.down();
  await page.mouse.move(edge, 200);
  await page.mouse.up();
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
  await widenSideBar(window, 470);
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
    await savePanel(window, "dispatch.png");
  }

  await window.useTheme("Light Modern");
  await open(window, "halt-8.nvcore");
  await (await window.showPanel("memory")).locator("td.cell").nth(37).hover();
  await savePanel(window, "local-memory.png");
} finally {
  await server.stop();
}
