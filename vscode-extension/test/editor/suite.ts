import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import type { Locator } from "playwright-core";
import { ROOT, type Workspace } from "./machine.ts";
import type { Server } from "./server.ts";
import { eventually, type Window } from "./window.ts";

const FAILURES = join(ROOT, "target/extension-failures");

type Scenario = (name: string, steps: (window: Window, workspace: Workspace) => Promise<void>) => void;

/** Tests that follow each other in one window. After a failure, of which a picture is kept, the rest are skipped. */
export function suite(name: string, fill: (workspace: Workspace) => unknown, scenarios: (scenario: Scenario) => void) {
  return (server: Server) => {
    describe(name, () => {
      let [window, workspace]: [Window?, Workspace?] = [];
      let failed: string | undefined;
      before(async () => {
        workspace = server.workspace(name.replace(/\W+/g, "-"));
        fill(workspace);
        window = await server.open(workspace);
      });
      after(() => window?.close());
      scenarios((title, steps) => {
        test(title, async (context) => {
          assert.ok(window && workspace, "The window did not open");
          if (failed !== undefined) {
            // As failures, they would push the cause off the end of the log.
            context.skip(`Not run, as this failed: ${failed}`);
            return;
          }
          try {
            await steps(window, workspace);
          } catch (error) {
            const path = join(FAILURES, `${title.replace(/\W+/g, "-")}.png`);
            failed = title;
            context.diagnostic(String(error));
            mkdirSync(FAILURES, { recursive: true });
            await window.page.screenshot({ path });
            context.diagnostic(`The window is in ${path}`);
            throw error;
          }
        });
      });
    });
  };
}

export async function becomes<Value>(read: () => Promise<Value> | Value, expected: Value): Promise<void> {
  await eventually(async () => {
    assert.deepEqual(await read(), expected);
  });
}

export async function shows(cells: Locator, expected: (string | number)[]): Promise<void> {
  await becomes(() => cells.allTextContents(), expected.map(String));
}

export function range(count: number, value: (at: number) => string | number): (string | number)[] {
  return Array.from({ length: count }, (_, at) => value(at));
}
