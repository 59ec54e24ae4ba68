import assert from "node:assert/strict";
import { join } from "node:path";
import { built } from "./machine.ts";
import { enter, openDump } from "./memoryPanel.ts";
import { becomes, range, shows, suite } from "./suite.ts";

const NAMESAKES = `__device__ float upper(float *tile, int tid) {
  float own[2] = {1000.0f + tid, 2000.0f + tid};
  return tile[tid % 32] + own[tid % 2];
}
__global__ void fill(float *out) {
  __shared__ float tile[64];
  int tid = threadIdx.x;
  tile[tid] = tid == 40 ? __builtin_nanf("") : tid;
  __syncthreads();
  out[tid] = upper(tile + 32, tid);
}
int main() {
  float *out;
  cudaMalloc(&out, 64 * sizeof(float));
  fill<<<1, 64>>>(out);
  cudaDeviceSynchronize();
}
`;
const TILE = range(64, (at) => (at === 40 ? "NaN" : at));

export const memorySuite = suite(
  "the memory panel",
  (workspace) => {
    for (const kernel of ["halt", "shapes", "bugs"]) {
      workspace.copy(`tests/kernels/${kernel}.cu`);
    }
    for (const dump of ["halt-8", "shapes", "wild"]) {
      workspace.unpack(`tests/cores/${dump}.nvcore.xz`);
    }
    workspace
      .write("tile.hip", NAMESAKES)
      .run(built("hipcc-stand-in"), join(workspace.path, "tile.hip"), "-o", "tile")
      .launchJson({ name: "tile", program: "tile", miDebuggerPath: built("rocgdb-stand-in") });
  },
  (scenario) => {
    scenario("shared memory has a type, a row width, and an index on hover", async (window) => {
      const memory = await openDump(window, "halt-8.nvcore");
      const cells = memory.locator("td.cell");
      await shows(
        cells,
        range(64, (at) => 128 + at),
      );
      await cells.nth(17).hover();
      await shows(memory.locator(".detail"), ["tile[17] = 145 · local#0x444"]);
      await enter(memory, "Row", "8");
      await shows(memory.locator("tbody th").nth(1), [8]);
      await enter(memory, "Pointer or address", "local#0x400");
      await memory.getByLabel("Type").selectOption("e4m3fnuz");
      await enter(memory, "Shape", "16");
      await memory.getByText("16 × e4m3fnuz").waitFor();
      await memory.getByLabel("Variable").selectOption({ label: "tile: float [64] at local#0x400" });
      await shows(cells.first(), [128]);
    });

    scenario("an answer does not wipe what is being typed", async (window) => {
      const memory = await window.panel("memory");
      for (const [label, typed, type] of [
        ["Shape", "8", "u16"],
        ["Pointer or address", "local#0x4", "u8"],
      ] as const) {
        const input = memory.getByLabel(label, { exact: true });
        await input.fill(typed);
        await memory.getByLabel("Type").selectOption(type);
        await memory.getByText(`× ${type} at`).waitFor();
        assert.equal(await input.inputValue(), typed);
        await input.fill("");
      }
    });

    scenario("one program's choices are not another's, nor one array's the next one's", async (window) => {
      await enter(await window.panel("memory"), "Row", "4");
      await window.stopDebugging();
      const memory = await openDump(window, "shapes.nvcore");
      await memory.getByText("5 × 7 × f32 at local#0x420").waitFor();
      await enter(memory, "Row", "4");
      await shows(memory.locator("thead th").last(), ["+3"]);
      await window.command("View: Show Run and Debug");
      await window.menu(await window.variable(/^plane/), "Show as Heat Map");
      await shows(memory.locator("thead th").last(), [6]);
    });

    scenario("a kernel with no shared memory says what else can be shown", async (window) => {
      await window.stopDebugging();
      const memory = await openDump(window, "wild.nvcore");
      await memory.getByText(/no array in shared memory.*Enter a pointer/).waitFor();
      await enter(memory, "Pointer or address", "dta,256");
      await memory.getByText(/No symbol "dta"/).waitFor();
      await enter(memory, "Pointer or address", "data,16x16");
      await memory.getByText("16 × 16 × i32 at").waitFor();
      await window.stopDebugging();
    });

    scenario("a shared array is shown, and not a parameter of the same name", async (window) => {
      await window.toggleBreakpoint("tile.hip", "return tile[");
      await window.debug("tile");
      await window.focusIs("lane 0");
      let memory = await window.showPanel("memory");
      await shows(memory.locator("td.cell"), TILE);
      await shows(memory.locator(".title"), ["workgroup (0,0,0)"]);
      await memory.getByRole("button", { name: "1 NaN" }).click();
      await shows(memory.locator(".detail"), ["tile[40] = NaN · local#0xa0"]);

      await window.command("View: Show Run and Debug");
      await window.menu(await window.variable(/^tile/), "Show as Heat Map");
      memory = await window.panel("memory");
      await shows(memory.locator("td.cell"), TILE.slice(32));
      await memory.locator(".title", { hasText: /^wave \(0,0,0\)\/0 .*lane 0 in upper$/ }).waitFor();
      await becomes(() => memory.locator("option:checked").first().textContent(), "Variables");

      await (await window.see(".debug-variables .monaco-list-row", /^Locals$/)).click();
      await (await window.see(".debug-variables .monaco-list-row", /^Local Memory$/)).click();
      await window.menu(await window.see(".debug-variables .monaco-list-row", /^tile.*\{0, 1/), "Show as Heat Map");
      await shows(memory.locator("td.cell"), TILE);
    });

    scenario("an array under a lane's row is that lane's", async (window) => {
      const row = (text: RegExp) => window.see(".debug-variables .monaco-list-row", text);
      await (await row(/^Local Memory$/)).click();
      await (await row(/^Lanes$/)).click();
      await (await row(/^lane 1\b/)).click();
      await window.menu(await row(/^own/), "Show as Heat Map");
      const memory = await window.panel("memory");
      await shows(memory.locator("td.cell"), [1001, 2001]);
      await memory.locator(".title", { hasText: /^wave \(0,0,0\)\/0 .*lane 1 in upper$/ }).waitFor();
      await window.stopDebugging();
    });
  },
);
