import assert from "node:assert/strict";
import { test } from "node:test";
import { type Row, Rows } from "../../src/heatMap/rows.ts";
import { around, nextOf, parseIndex } from "../../src/webview/memoryPlane.ts";
import { describeShape, subscript } from "../../src/webview/memoryText.ts";

test("an index is read as the panel and the console write it, and nothing else is guessed at", () => {
  const read = (text: string) => parseIndex(text, { shape: [5, 7] });
  assert.deepEqual(["2,5", "[2][5]", "typed.f16[2][5] ", "[2, 5]", "19", "0x13"].map(read), Array(6).fill(19));
  assert.deepEqual(["", "5,0", "0,7", "-1", "35", "1.5", "1,2,3", "i"].map(read), Array(8).fill(undefined));
});

test("an index is written as the program does, also in Fortran", () => {
  const fortran = { shape: [5, 7], lowerBounds: [1, -2] };
  assert.deepEqual([subscript({ shape: [5, 7] }, 19), subscript(fortran, 19)], ["[2][5]", "(6,0)"]);
  assert.deepEqual([describeShape(fortran), parseIndex("a(6,0)", fortran)], ["7 × 5", 19]);
});

test("a zoom stays inside its slice, and ends where it would hold all of it", () => {
  const plane = { base: 0, rows: 100, columns: 4096, rowStride: 4096, columnStride: 1 };
  const zoom = (rows: number, columns: number) => around(plane, { row: 99, column: 2 }, { rows, columns });
  assert.deepEqual(zoom(1, 1), { row: 84, column: 0, rows: 16, columns: 16 });
  assert.deepEqual(zoom(400, 1024), { row: 0, column: 0, rows: 100, columns: 1024 });
  assert.equal(zoom(Infinity, Infinity), undefined);
});

test("the next marked element is found in both directions, round the ends", () => {
  const from = (index: number) => [false, true].map((isBackward) => nextOf([0, 8, 30], index, isBackward));
  assert.deepEqual([-1, 8, 30].map(from), [
    [0, 30],
    [30, 0],
    [0, 8],
  ]);
});

test("a row of Variables keeps the shared variable or the lane that it is under", () => {
  const rows = new Rows();
  const expand = (parent: Row, ...variables: Row[]) => {
    rows.hear({ type: "request", command: "variables", seq: 1, arguments: parent });
    rows.hear({ type: "response", command: "variables", request_seq: 1, body: { variables } });
  };
  const shared = { name: "Shared Memory", variablesReference: 1 };
  const lanes = { name: "Lanes", variablesReference: 2 };
  const tile = { name: "tile", evaluateName: "tile", memoryReference: "local#0x400@7", variablesReference: 3 };
  const lane = { name: "lane 5", variablesReference: 4 };
  rows.hear({ type: "response", command: "scopes", body: { scopes: [shared, lanes] } });
  expand(shared, tile);
  expand(lanes, lane);
  assert.deepEqual(rows.source(tile, shared), { source: "tile", variable: "local#0x400" });
  const inner = { name: "[2]", evaluateName: "tile[2]" };
  assert.deepEqual(rows.source(inner, tile), { source: "tile[2]", variable: "local#0x400" });
  assert.deepEqual(rows.source({ name: "(raw)", memoryReference: "local#0x0@7" }, shared), { source: "local#0x0" });
  assert.deepEqual(rows.source({ name: "acc" }, lane), { source: "acc", lane: 5 });
  assert.throws(() => rows.source(lane, lanes), /Expand lane 5/);
});
