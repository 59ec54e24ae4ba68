import assert from "node:assert/strict";
import { test } from "node:test";
import { convert } from "../../src/launch/convert.ts";

function converted(source: string): string {
  const edits = convert(source).edits.sort((a, b) => b.offset - a.offset);
  return edits.reduce(
    (text, { offset, length, content }) => text.slice(0, offset) + content + text.slice(offset + length),
    source,
  );
}

test("only the type and Nsight's picker change, in a file as people save it", () => {
  const file = (cppdbg: string, nsight: string, picker: string) =>
    [
      '\ufeff{ // "type": "cppdbg"',
      '\t"configurations": [',
      `\t\t{ "name": "größe 🙂", /* a */ "type" /* b */ : "${cppdbg}", "args": ["cppdbg"], }, // c`,
      `\t\t{ "processId": "\${command:${picker}}", "type": "${nsight}" },`,
      '\t\t{ "type": "python", "inner": { "type": "cppdbg" } },',
      "\t],",
      "}",
    ].join("\r\n");
  assert.equal(
    converted(file("cppdbg", "cuda-gdb", "cuda.pickProcess")),
    file("gpusan-gdb", "gpusan-gdb", "pickProcess"),
  );
});

test("a workspace file and settings are converted too", () => {
  const list = '{"launch": {"configurations": [{"name": "a", "type": "cppdbg"}]}}';
  assert.deepEqual(convert(list).converted, ["a"]);
  assert.deepEqual(convert(`{"settings": ${list}}`).converted, ["a"]);
});

test("lldb is left alone, and plain gdb gets a warning", () => {
  const configurations = [
    { name: "mac", type: "cppdbg", MIMode: "lldb" },
    { name: "both", type: "cppdbg", MIMode: "lldb", linux: { MIMode: "gdb", miDebuggerPath: "/usr/bin/gdb" } },
    { name: "rocm", type: "cppdbg", miDebuggerPath: "/opt/rocm/bin/rocgdb" },
  ];
  const { converted, remarks } = convert(JSON.stringify({ configurations }));
  assert.deepEqual(converted, ["both", "rocm"]);
  assert.match(remarks.join("\n"), /^“mac” uses lldb.*\n“both” names \/usr\/bin\/gdb[^\n]*$/);
});

test("a broken file is refused with its line, and an empty one has nothing to convert", () => {
  assert.throws(() => convert('{\n"configurations": [\n{"type": "cppdbg" "name": "a"}]}'), /line 3/);
  for (const source of ["", "// nothing", "[]", '{"configurations": [1, null, {"type": 2}]}']) {
    assert.deepEqual(convert(source).edits, [], source);
  }
});
