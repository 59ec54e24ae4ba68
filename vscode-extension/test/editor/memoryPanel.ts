// Works the memory panel, and looks at its picture.

import type { Frame } from "playwright-core";
import type { Window } from "./window.ts";

export async function openDump(window: Window, name: string): Promise<Frame> {
  await window.menu(await window.file(name), "Open Core Dump");
  await window.see(".exception-widget");
  // The first stop shows Lanes by itself.
  await window.focusIs("");
  return window.showPanel("memory");
}

export async function enter(panel: Frame, label: string, text: string): Promise<void> {
  const input = panel.getByLabel(label, { exact: true });
  await input.fill(text);
  await input.press("Enter");
}

/** Where the map has one of panel.css's colours: how many pixels, and their middle as shares of its sides. */
export async function pixelsOf(panel: Frame, colour: string): Promise<{ count: number; x: number; y: number }> {
  return panel.locator("canvas").evaluate((canvas: HTMLCanvasElement, name) => {
    const wanted = parseInt(getComputedStyle(document.body).getPropertyValue(`--${name}`).trim().slice(1), 16);
    const { width, height } = canvas;
    const pixels = new DataView(
      canvas.getContext("2d")?.getImageData(0, 0, width, height).data.buffer ?? new ArrayBuffer(),
    );
    const found = Array.from({ length: width * height }, (_, at) => at).filter(
      (at) => pixels.getUint32(4 * at) >>> 8 === wanted,
    );
    const mean = (of: (at: number) => number) => found.reduce((sum, at) => sum + of(at), 0) / found.length;
    const [x, y] = [mean((at) => (at % width) + 0.5), mean((at) => Math.floor(at / width) + 0.5)];
    return { count: found.length, x: x / width, y: y / height };
  }, colour);
}

/** The text of whatever is cut off by the panel's edge or its own. */
export async function cutOff(panel: Frame): Promise<string[]> {
  const parts = panel
    .locator(".toolbar > *, .zoom > *, canvas, td.cell, .detail, .key button")
    .filter({ visible: true });
  return parts.evaluateAll((all) =>
    all
      .filter((own) => {
        const isTooSmall = own.scrollWidth > own.clientWidth + 1 || own.scrollHeight > own.clientHeight + 2;
        return own.getBoundingClientRect().right > innerWidth || (isTooSmall && !own.matches("input, select"));
      })
      .map((own) => own.textContent || own.tagName),
  );
}
