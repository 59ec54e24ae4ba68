import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { askOnce, findAdapter } from "../../src/adapter.ts";
import { findPrograms, kindOf } from "../../src/launch/elf.ts";
import { listProcesses, parseProcesses, shellCommand } from "../../src/launch/processes.ts";
import { built, Workspace } from "../editor/machine.ts";

function scratch(context: TestContext): Workspace {
  const path = mkdtempSync(join(tmpdir(), "gpusan-"));
  context.after(() => {
    rmSync(path, { recursive: true });
  });
  return new Workspace(path);
}

test("the adapter is the extension's, else the setting's, else on PATH", (context) => {
  const folder = scratch(context);
  const [bundled, named, onPath] = ["with/bin/gpusan-dap", "named", "path/gpusan-dap"].map((name) => {
    folder.write(name, "").run("chmod", "+x", name);
    return join(folder.path, name);
  });
  const find = (extension: string, setting = "") =>
    findAdapter(join(folder.path, extension), setting, `.:${join(folder.path, "path")}`);
  assert.deepEqual([find("with", named), find("without", named), find("without")], [bundled, named, onPath]);
  assert.throws(() => find("without", folder.path), /gpusan.adapterPath must be/);
  assert.throws(() => findAdapter(folder.path, "", ""), /not in this extension or on PATH/);
});

test("a lone request fails with the adapter's reason, or when there is no answer", async () => {
  const values = { configuration: { sanitizerReport: "/no/größe.log" } };
  await assert.rejects(askOnce(built("gpusan-dap"), "/", "gpusan/findings", values), /\/no\/größe.log/);
  await assert.rejects(askOnce("false", "/", "gpusan/findings", values), /without an answer|EPIPE/);
});

test("programs are told from libraries, scripts, dumps and a build's own probes", async (context) => {
  const folder = scratch(context).copy("tests/programs/plain.c").unpack("tests/cores/halt-8.nvcore.xz");
  folder.write("build/CMakeFiles/x", "").write("script", "#!/bin/sh\n").run("chmod", "+x", "script");
  const outputs = { old: ["-no-pie"], "build/new": [], plugin: ["-shared", "-fPIC"], "build/CMakeFiles/a.out": [] };
  for (const [name, flags] of Object.entries(outputs)) {
    folder.run("cc", "plain.c", "-o", name, ...flags);
  }
  utimesSync(join(folder.path, "old"), 1, 1);
  assert.deepEqual(await findPrograms(folder.path), [join(folder.path, "build/new"), join(folder.path, "old")]);
  assert.equal(await kindOf(join(folder.path, "halt-8.nvcore")), "gpu dump");
});

test("a transport is run as the adapter runs it", () => {
  const command = (pipeArgs: string | string[], quoteArgs = true) =>
    shellCommand({ pipeProgram: "p", pipeArgs, quoteArgs });
  assert.deepEqual(command(["my host"]), ["p", "my host", "sh"]);
  assert.deepEqual(command(["exec -i box"], false), ["p", "exec", "-i", "box", "sh"]);
  assert.deepEqual(command("-J 'a b' c"), ["p", "-J", "a b", "c", "sh"]);
  assert.deepEqual(command(["ml rocm; ${debuggerCommand}", "-v"]), ["p", "ml rocm; sh", "-v"]);
});

test("processes are listed through a transport, past its chatter", async (context) => {
  const child = spawn("sh", ["-c", "read line", "two\nlines $(and) 'more'"]);
  context.after(() => child.kill());
  await once(child, "spawn");
  const list = (script: string) =>
    listProcesses({ pipeProgram: "sh", pipeArgs: ["-c", script] }, "/", new AbortController().signal);
  const found = (await list("echo Welcome; ${debuggerCommand}")).find(({ pid }) => pid === child.pid);
  assert.deepEqual(found, { pid: child.pid, usesGpu: false, commandLine: "sh -c read line two lines $(and) 'more'" });
  await assert.rejects(list("echo No such host >&2; exit 255; ${debuggerCommand}"), /255. No such host/);
});

test("a process that uses a GPU comes first, and one with no command line not at all", () => {
  const listing = ["3 gpu ./app", "5 host sh", "7 host ", "9 host vi"].map((line) => `gpusan-process ${line}\n`);
  assert.deepEqual(
    parseProcesses(listing.join("")).map(({ pid }) => pid),
    [3, 9, 5],
  );
});
