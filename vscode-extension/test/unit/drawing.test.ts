import assert from "node:assert/strict";
import { test } from "node:test";
import { addressAt, fit, moved } from "../../src/webview/geometry.ts";
import { heatColour } from "../../src/webview/heat.ts";

test("keys move within a grid whose last row is short", () => {
  const keys = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "PageDown", "Home", "End", "a"];
  const from = (at: number) => keys.map((key) => moved(key, false, at, 4, 10));
  assert.deepEqual(from(0), [0, 1, 0, 4, 8, 0, 3, undefined]);
  assert.deepEqual(from(7), [6, 8, 3, 7, 7, 4, 7, undefined]);
  assert.deepEqual(from(9), [8, 9, 5, 9, 9, 8, 9, undefined]);
  assert.equal(moved("End", false, 0, 4, 0), undefined);
});

test("8,000 workgroups fit a panel, and a grid keeps its own rows", () => {
  const { columns, rows, size } = fit(8000, undefined, 900, 220);
  assert.ok(columns * rows >= 8000 && columns * size <= 900 && rows * size <= 220);
  assert.deepEqual(fit(60, 6, 900, 200), { columns: 6, rows: 10, size: 20 });
  assert.deepEqual(fit(3, undefined, -5, 0), { columns: 1, rows: 3, size: 4 });
});

test("an address keeps all its bits", () => {
  assert.equal(addressAt("local#0x400", 20), "local#0x414");
  assert.equal(addressAt("0xfffffffffffffff0", 1), "0xfffffffffffffff1");
});

function luminance(colour: string): number {
  const linear = (colour.match(/\d+/g) ?? []).map((part) => ((Number(part) / 255 + 0.055) / 1.055) ** 2.4);
  return [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => sum + weight * (linear[at] ?? NaN), 0.05);
}

test("the scale can be read in grey, and text on it has a contrast of 4.5", () => {
  for (const [isDark, text] of [[true, "242 242 242"] as const, [false, "20 20 20"] as const]) {
    const contrasts = Array.from({ length: 11 }, (_, step) => {
      const ratio = luminance(heatColour(step / 10, isDark)) / luminance(text);
      return Math.max(ratio, 1 / ratio);
    });
    assert.deepEqual(
      contrasts,
      [...contrasts].sort((a, b) => b - a),
    );
    assert.ok(Math.min(...contrasts) >= 4.5, contrasts.join());
  }
});
