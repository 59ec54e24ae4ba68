// Writes the manual's picture of the heat map. With `--all`, also the views to look over after a change of style.

import { join } from "node:path";
import { fillWithMatrix } from "./memoryMatrix.ts";
import { enter, openDump } from "./memoryPanel.ts";
import { Server } from "./server.ts";

const folder = process.argv[2] ?? ".";
const server = new Server();
try {
  await server.start();
  const window = await server.open(fillWithMatrix(server.workspace("matrix")), {
    width: 1200,
    height: 1000,
    scale: 1.5,
  });
  let map = await openDump(window, "matrix.nvcore");
  const save = async (name: string, text: string) => {
    await map.locator("[data-state=current] .detail", { hasText: text }).waitFor();
    await window.page.locator(".part.panel").screenshot({ path: join(folder, name) });
  };
  const showNan = async () => {
    await enter(map, "Pointer or address", "M,4096x4096");
    await map.getByRole("button", { name: "1 NaN" }).click();
  };
  await window.useTheme("Dark Modern");
  await window.command("View: Set Panel Alignment to Justify");
  await showNan();
  const { x = 0, y = 0 } = (await window.page.locator(".part.panel").boundingBox()) ?? {};
  await window.page.mouse.move(x + 600, y);
  await window.page.mouse.down();
  await window.page.mouse.move(x + 600, y - 130);
  await window.page.mouse.up();
  await save("heat-map.png", "= NaN");
  if (process.argv.includes("--all")) {
    await enter(map, "Pointer or address", "V,4096x160");
    await save("unreadable.png", "4096 × 160");
    await enter(map, "Pointer or address", "grid");
    await save("small.png", "3 × 5 × 7");
    await window.command("View: Move Panel Right");
    map = await window.showPanel("memory");
    for (const theme of ["Light Modern", "Dark Modern", "Dark High Contrast"]) {
      await window.useTheme(theme);
      await showNan();
      await save(`${theme}, NaN.png`, "= NaN");
      await enter(map, "Pointer or address", "V,4x96x160");
      await enter(map, "Reference", "V.npy");
      await map.getByRole("button", { name: "515 different" }).waitFor();
      await enter(map, "Go to", "3,32,64");
      await save(`${theme}, reference.png`, "expected 310");
    }
  }
} finally {
  await server.stop();
}
