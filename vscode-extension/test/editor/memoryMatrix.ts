import assert from "node:assert/strict";
import type { Frame } from "playwright-core";
import { tool, type Workspace } from "./machine.ts";
import { cutOff, enter, openDump, pixelsOf } from "./memoryPanel.ts";
import { becomes, shows, suite } from "./suite.ts";
import { eventually } from "./window.ts";

/** What tests/kernels/matrix.cu puts in V, but for one tile of its last slice. */
const REFERENCE = `import numpy
slices, rows, columns = numpy.indices((4, 96, 160))
V = (100 * slices + rows // 8 + columns // 16).astype("float32")
V[3, 32:48, 64:96] += 2
numpy.save("V.npy", V)`;

export function fillWithMatrix(workspace: Workspace): Workspace {
  return workspace
    .copy("tests/kernels/matrix.cu")
    .unpack("tests/cores/matrix.nvcore.xz")
    .run(tool("numpy/bin/python3"), "-c", REFERENCE);
}

async function says(panel: Frame, text: string): Promise<void> {
  await panel.locator("[data-state=current] .detail", { hasText: text }).waitFor();
}

async function seesTheNan(panel: Frame): Promise<void> {
  await eventually(async () => {
    const { count, x, y } = await pixelsOf(panel, "wrong");
    assert.ok(count >= 25 && Math.hypot(x - 1234 / 4096, y - 3000 / 4096) < 0.02, JSON.stringify({ count, x, y }));
  });
}

export const matrixSuite = suite("the heat map of a large matrix", fillWithMatrix, (scenario) => {
  scenario("one NaN among 16 million is visible, and a key goes to it", async (window) => {
    const map = await openDump(window, "matrix.nvcore");
    await enter(map, "Pointer or address", "M,4096x4096");
    await shows(map.locator(".caption"), ["[0…4095][0…4095]"]);
    await seesTheNan(map);
    await map.locator("table").press("n");
    await says(map, "M[3000][1234] = NaN");
    await shows(map.locator("#cursor"), ["NaN"]);
    await window.page.keyboard.press("ArrowRight");
    await says(map, "M[3000][1235] = 149");
  });

  scenario("the keys, a drag and an index zoom and move", async (window) => {
    const map = await window.panel("memory");
    await window.page.keyboard.press("+");
    await shows(map.locator(".caption"), ["[2488…3511][723…1746]"]);
    await window.page.keyboard.press("g");
    await window.page.keyboard.type("4095,0\n");
    await says(map, "M[4095][0] = 255");
    await shows(map.locator(".caption"), ["[3072…4095][0…1023]"]);
    await window.page.keyboard.press("0");
    await shows(map.locator(".caption"), ["[0…4095][0…4095]"]);
    const { width = 0, height = 0 } = (await map.locator("canvas").boundingBox()) ?? {};
    const at = (x: number, y: number) => ({ x: x * width, y: y * height });
    await map.locator("canvas").click({ position: at(1234 / 4096, 3000 / 4096) });
    await says(map, "M[3000][1234] = NaN");
    await map.locator("canvas").dragTo(map.locator("canvas"), {
      sourcePosition: at(0.3, 0.3),
      targetPosition: at(0.6, 0.6),
    });
    await map.locator(".caption", { hasText: /^\[1[12]\d\d…24\d\d\]\[1[12]\d\d…24\d\d\]$/ }).waitFor();
    await becomes(async () => (await pixelsOf(map, "wrong")).count, 0);
  });

  scenario("a slow read shows how far it has come, and Escape cancels it", async (window) => {
    const map = await window.panel("memory");
    await enter(map, "Pointer or address", "M,8192x8192,e4m3");
    await map.getByText(/Reading… \d+%/).waitFor();
    await window.page.keyboard.press("Escape");
    await map.getByRole("button", { name: "Read again" }).waitFor();
    assert.equal(await map.locator("canvas").isVisible(), false);
  });

  scenario("what cannot be read is not a number", async (window) => {
    const map = await window.panel("memory");
    await enter(map, "Pointer or address", "V,4096x160");
    await map.getByRole("button", { name: /[\d,]+ unreadable/ }).click();
    await says(map, "= <unreadable>");
    await shows(map.locator("#cursor"), ["?"]);
  });

  scenario("a third axis is sliced, and a key goes to a NaN in another slice", async (window) => {
    const map = await window.panel("memory");
    await enter(map, "Pointer or address", "V,4x96x160");
    await shows(map.locator(".caption"), ["[0][0…95][0…159]"]);
    await map.locator("table").press("]");
    await says(map, "V[1][0][0] = 100");
    await window.page.keyboard.press("n");
    await says(map, "V[2][10][20] = NaN");
    await becomes(() => map.getByLabel("i in [i][:][:]").inputValue(), "2");
    await window.page.keyboard.press("o");
    await says(map, "V[1][50][70] = 1e30 · outlier");
  });

  scenario("a reference shows the tile that differs", async (window) => {
    await window.menu(await window.file("V.npy"), "Compare Heat Map");
    const map = await window.panel("memory");
    await map.getByRole("button", { name: "515 different" }).waitFor();
    await enter(map, "Go to", "3,0,0");
    await says(map, "V[3][0][0] = 300 · expected 300");
    await window.page.keyboard.press("d");
    await says(map, "V[3][32][64] = 308 · expected 310 · off by -2");
    await enter(map, "atol", "2");
    await map.getByRole("button", { name: "3 different" }).waitFor();
  });

  scenario("nothing is cut off at 300 px, and the NaN shows in every theme", async (window) => {
    await window.command("View: Move Panel Right");
    const map = await window.showPanel("memory");
    await becomes(async () => (await map.evaluate(() => innerWidth)) <= 300, true);
    await becomes(() => cutOff(map), []);
    await enter(map, "Pointer or address", "M,4096x4096");
    for (const theme of ["Light Modern", "Dark Modern", "Dark High Contrast"]) {
      await window.useTheme(theme);
      await seesTheNan(map);
      await becomes(() => cutOff(map), []);
    }
    await window.stopDebugging();
  });
});
