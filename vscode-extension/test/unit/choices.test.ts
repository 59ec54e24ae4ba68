import assert from "node:assert/strict";
import { test } from "node:test";
import { expressionOfRow } from "../../src/clicked.ts";
import { typedChoice } from "../../src/focusChoices.ts";
import { programKey } from "../../src/programKey.ts";
import type { Focus } from "../../src/protocol.ts";

test("what is typed in the status bar's picker becomes a console command", () => {
  const focus: Focus = { wave: "warp (2,0,0)/1", lane: 0, lanes: [0, 1].map((index) => ({ index, state: "active" })) };
  const typed = ["1", "lane 1", "lane 99", "165", "12,8,0", "(3,0,0)/1", "item 7", "nowhere"];
  assert.deepEqual(
    typed.map((text) => typedChoice(focus, text)?.label),
    [undefined, undefined, "lane 99", "item 165", "item 12,8,0", "warp (3,0,0)/1", "item 7", undefined],
  );
});

test("a row stands for its variable, and one that is no variable is refused", () => {
  assert.equal(expressionOfRow({ name: "lane 2" }, { evaluateName: "p.key" }), "p.key");
  assert.equal(expressionOfRow({ name: "lane 2" }, { expression: "gid + 1" }), "gid + 1");
  assert.equal(expressionOfRow({ name: "gid" }, { name: "lane 2" }), "gid");
  assert.throws(() => expressionOfRow({ name: "lane 2" }, { name: "Lanes" }), /is not an expression/);
});

test("a program keeps its choices whatever its arguments, but each Python script has its own", () => {
  const key = (program: string, args: string | string[]) => programKey({ program, args });
  assert.equal(key("tile", ["1"]), key("tile", "2"));
  assert.equal(key("python", ["-u", "a.py"]), key("python", "a.py --fast"));
  assert.notEqual(key("python", ["a.py"]), key("python", ["b.py"]));
  assert.notEqual(key("python", "-m a"), key("python", "-m b"));
});
