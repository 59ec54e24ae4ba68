// A VS Code window, worked as a user would.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import type { Frame, Locator, Page } from "playwright-core";
import type { PanelName } from "../../src/protocol.ts";

/** For a slow machine that is busy with other work too. */
const PATIENCE_MS = Number(process.env.GPUSAN_PATIENCE_MS ?? 90_000);
const TABS = { lanes: "Lanes", memory: "Shared Memory", dispatch: "Dispatch" };

/** Repeats a check until it passes. */
export async function eventually<Value>(check: () => Promise<Value> | Value): Promise<Value> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await setTimeout(100);
    }
  }
}

function exactly(text: string): string {
  return text.replace(/[^\w\s]/g, "\\$&");
}

/** A row of the Lanes panel. */
export function laneCells(panel: Frame, name: string): Locator {
  const head = panel.locator(".name", { hasText: new RegExp(`^${exactly(name)}$`) });
  return panel.locator("tbody", { has: head }).locator("td");
}

export class Window {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
    page.setDefaultTimeout(PATIENCE_MS);
  }

  async load(address: string): Promise<void> {
    await this.page.goto(address);
    await this.page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
    // With no file open this does nothing. Like F9 and F5, it is off until the extension host has listed its debuggers.
    await this.command("Debug: Toggle Breakpoint");
  }

  async close(): Promise<void> {
    await this.page.close();
  }

  /** Waits until the keyboard has stayed in an element for a while. */
  async keepsKeyboard(where: Frame | Page, selector: string): Promise<void> {
    await eventually(async () => {
      for (let look = 0; look < 5; look += 1) {
        const hasKeyboard = await where.evaluate(
          (own) => document.hasFocus() && !!document.activeElement?.closest(own),
          selector,
        );
        assert.ok(hasKeyboard, `The keyboard has left ${selector}`);
        await setTimeout(100);
      }
    });
  }

  /** Types once the panel shows the present stop. It must have kept the keyboard by itself. */
  async pressIn(panel: Frame, selector: string, ...keys: string[]): Promise<void> {
    await this.keepsKeyboard(panel, `[data-state=current] ${selector}`);
    for (const key of keys) {
      await this.page.keyboard.press(key);
    }
  }

  /** Types a line wherever the keyboard is. */
  async enter(line: string): Promise<void> {
    await this.page.keyboard.type(line);
    await this.page.keyboard.press("Enter");
  }

  async openDump(name: string): Promise<void> {
    await this.menu(await this.file(name), "Open Core Dump");
  }

  /** A row of Call Stack: a thread's or a frame's. */
  async stackRow(text: RegExp): Promise<Locator> {
    if (!(await this.page.locator(".debug-call-stack").isVisible())) {
      await this.command("View: Show Run and Debug");
    }
    return this.see(".debug-call-stack .monaco-list-row", text);
  }

  async showConsole(): Promise<void> {
    await this.command("Debug Console: Focus on Debug Console View");
    await (await this.see(".repl-input-wrapper")).click();
    await this.keepsKeyboard(this.page, ".repl-input-wrapper");
  }

  async consoleSays(text: string | RegExp): Promise<void> {
    await this.showConsole();
    await this.see(".repl .monaco-list-row", text);
  }

  /** Drags the border between a part of the window and the editor. */
  async resize(part: "sidebar" | "panel", width: number): Promise<void> {
    const { x = 0, width: now = 0 } = (await this.page.locator(`.part.${part}`).boundingBox()) ?? {};
    const [from, to] = part === "sidebar" ? [x + now, x + width] : [x, x + now - width];
    await this.page.mouse.move(from, 200);
    await this.page.mouse.down();
    await this.page.mouse.move(to, 200);
    await this.page.mouse.up();
  }

  async step(toLine: number): Promise<void> {
    await this.page.locator(".debug-toolbar .codicon-debug-step-over").click();
    await this.stoppedAt(toLine);
  }

  async see(selector: string, text: string | RegExp = ""): Promise<Locator> {
    const found = this.page.locator(selector, { hasText: text }).filter({ visible: true }).first();
    await found.waitFor();
    return found;
  }

  /** Chooses from the list that is open. */
  async pick(text: string | RegExp): Promise<void> {
    await (await this.see(".quick-input-list .monaco-list-row", text)).click();
  }

  /** The palette lists an extension's commands only once it has been read, and a stop can close it. */
  private async palette(typed: string, row: string): Promise<void> {
    await eventually(async () => {
      if (await this.page.locator(".quick-input-widget").isVisible()) {
        await this.page.keyboard.press("Escape");
      }
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(typed, { timeout: 5000 });
      await this.page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click({ timeout: 5000 });
    });
  }

  async command(title: string): Promise<void> {
    await this.palette(`>${title}`, title);
  }

  async goToFile(name: string): Promise<void> {
    await this.palette(name, name);
  }

  async debug(configuration: string): Promise<void> {
    await this.palette(`debug ${configuration}`, configuration);
  }

  async stopDebugging(): Promise<void> {
    await this.page.locator(".debug-toolbar .codicon-debug-stop, .debug-toolbar .codicon-debug-disconnect").click();
    await this.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  }

  async file(name: string): Promise<Locator> {
    if (!(await this.page.locator(".explorer-folders-view").isVisible())) {
      await this.command("View: Show Explorer");
    }
    return this.see(".explorer-folders-view .monaco-list-row", new RegExp(`^${exactly(name)}$`));
  }

  async openFile(name: string): Promise<void> {
    await (await this.file(name)).click();
    await this.see(".tab.active", name);
    await this.see(".view-line");
  }

  /** A menu ignores the mouse for a moment after it opens. */
  async menu(target: Locator, entry: string): Promise<void> {
    const item = this.page.getByRole("menuitem", { name: entry });
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await target.click({ button: "right" });
      await item.hover({ timeout: 3000 });
    });
    await this.page.keyboard.press("Enter");
  }

  async toggleBreakpoint(file: string, code: string): Promise<void> {
    await this.openFile(file);
    await (await this.see(".view-line", code)).click();
    await this.page.keyboard.press("F9");
    await this.see(".glyph-margin-widgets .codicon-debug-breakpoint");
  }

  /** Waits for the yellow line. */
  async stoppedAt(line: number): Promise<void> {
    await this.see(".debug-top-stack-frame-line");
    await this.see(".statusbar-item", new RegExp(`Ln ${line},`));
  }

  /** A row of Variables. Locals is folded if the view was opened after the stop. */
  async variable(text: RegExp): Promise<Locator> {
    const rows = this.page.locator(".debug-variables .monaco-list-row");
    const [row, folded] = [rows.filter({ hasText: text }), rows.and(this.page.locator("[aria-expanded=false]"))];
    await eventually(async () => {
      for (const scope of await folded.filter({ hasText: /^Locals$/ }).all()) {
        await scope.click({ timeout: 3000 });
      }
      await row.first().waitFor({ timeout: 2000 });
    });
    return row.first();
  }

  async focusIs(text: string): Promise<Locator> {
    return this.see('.statusbar-item[id$="gpusan.focus"]', new RegExp(`${exactly(text)}$`));
  }

  async showPanel(name: PanelName): Promise<Frame> {
    // AMD's memory panel has more words in its name.
    await this.palette(`>Focus on ${TABS[name]} View`, `Focus on ${TABS[name]}`);
    return this.panel(name);
  }

  /** Once it shows the present stop, or says why it cannot. */
  async panel(name: PanelName): Promise<Frame> {
    return eventually(async () => {
      for (const frame of this.page.frames()) {
        if ((await frame.locator(`[data-panel=${name}]:is([data-state=current], [data-state=notice])`).count()) > 0) {
          return frame;
        }
      }
      throw new Error(`The ${name} panel is not shown`);
    });
  }

  /** What is written after the source's lines, from the top. */
  async sourceMarks(): Promise<string[]> {
    const marks = await this.page
      .locator(".view-line [class*=TextEditorDecorationType]")
      .evaluateAll((all) =>
        all
          .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
          .map((mark) => getComputedStyle(mark, "::after").content),
      );
    return marks.filter((text) => text !== "none").map((text) => text.slice(1, -1).replace(/\s/g, " ").trim());
  }

  /** A window that is still starting can put its first theme back. */
  async useTheme(name: string): Promise<void> {
    const file = name.replace("Dark High Contrast", "hc black").toLowerCase().replace(" ", "_");
    await eventually(async () => {
      await this.command("Preferences: Color Theme");
      await (await this.see(".quick-input-box input[placeholder*=Theme]")).fill(name);
      await this.pick(new RegExp(`^${name}`));
      await this.page.locator(".quick-input-widget").waitFor({ state: "hidden" });
      await this.page.locator(`.monaco-workbench[class*=${file}]`).waitFor({ timeout: 10_000 });
    });
  }
}
