// A field of numbers, as a table that holds only the rows in sight, and a map of the whole.

import type { MemoryField } from "../protocol.ts";
import { classes, element, isDark, pen, themed } from "./dom.ts";
import { addressAt, moved, subscript } from "./geometry.ts";
import { heatColour } from "./heat.ts";
import { detail } from "./shell.ts";

/** As in panel.css. */
const ROW_HEIGHT = 22;
const SPARE_ROWS = 8;
const LARGEST_DOT = 16;
const SMALLEST_MARK = 5;

export class MemoryView {
  readonly table = element("table", { className: "memory", role: "grid", tabIndex: 0, ariaLabel: "Values" });
  private readonly scroller = element("div", { className: "scroller" }, this.table);
  private readonly canvas = element("canvas", { role: "img", ariaLabel: "Heat map of the table" });
  private readonly overview = element("div", { className: "overview" }, this.canvas);
  readonly parts = [this.overview, this.scroller];
  private field: MemoryField | undefined;
  private odd = new Map<number, "non-finite" | "outlier">();
  private columns = 1;
  /** Cells count from the start of the page's first row, and a page can begin within a row. */
  private lead = 0;
  private count = 0;
  private cursor = 0;
  private dot = { width: 1, height: 1 };

  constructor() {
    const draw = () => {
      this.draw();
    };
    new ResizeObserver(draw).observe(this.scroller);
    this.scroller.onscroll = () => {
      this.drawTable();
    };
    this.table.onfocus = () => {
      this.describe(this.cursor);
    };
    this.table.onkeydown = (event) => {
      const next = moved(event.key, event.ctrlKey, this.cursor, this.columns, this.count);
      if (next !== undefined) {
        event.preventDefault();
        this.goTo(next);
      }
    };
    const inTable = ({ target }: MouseEvent) =>
      target instanceof Element ? Number(target.closest("td")?.dataset.cell ?? -1) : -1;
    const inMap = ({ offsetX, offsetY }: MouseEvent) =>
      Math.floor(offsetY / this.dot.height) * this.columns + Math.floor(offsetX / this.dot.width);
    for (const [part, cellAt] of [[this.table, inTable] as const, [this.canvas, inMap] as const]) {
      part.onmousemove = (event) => (part.title = this.describe(cellAt(event)));
      part.onclick = (event) => {
        this.goTo(cellAt(event));
      };
    }
  }

  show(field: MemoryField, columns: number): void {
    const isSame = field.source === this.field?.source && field.first === this.field.first;
    [this.field, this.columns, this.lead] = [field, columns, field.first % columns];
    this.count = this.lead + field.values.length + field.unreadable;
    this.cursor = Math.min(Math.max(isSame ? this.cursor : 0, this.lead), this.count - 1);
    this.odd = new Map([
      ...field.outliers.map((at) => [at + this.lead, "outlier"] as const),
      ...field.nonFinite.map((at) => [at + this.lead, "non-finite"] as const),
    ]);
    const longest = field.briefs.reduce((most, text) => Math.max(most, text.length), 3);
    this.table.style.setProperty("--digits", String(longest + 1));
    this.scroller.scrollTop = isSame ? this.scroller.scrollTop : 0;
    this.draw();
  }

  draw(): void {
    this.drawTable();
    this.drawMap();
  }

  /** Goes round the values of one odd kind. */
  goToNext(kind: "non-finite" | "outlier"): void {
    const cells = [...this.odd].filter(([, own]) => own === kind).map(([cell]) => cell);
    this.goTo(cells.find((cell) => cell > this.cursor) ?? cells[0] ?? -1);
  }

  private goTo(cell: number): void {
    if (cell < this.lead || cell >= this.count) {
      return;
    }
    this.cursor = cell;
    this.table.classList.add("walked");
    const top = Math.floor(cell / this.columns) * ROW_HEIGHT;
    const lowest = top + 2 * ROW_HEIGHT - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, lowest), top);
    this.draw();
    this.table.querySelector("#cursor")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.describe(cell);
  }

  private describe(cell: number): string {
    if (!this.field || cell < this.lead || cell >= this.count) {
      return "";
    }
    const { source, shape, first, values, address, elementSize } = this.field;
    const index = first + cell - this.lead;
    const name = /^\w+$/.test(source) && shape.length > 0 ? source : "";
    const outlier = this.odd.get(cell) === "outlier" ? " · outlier" : "";
    const value = values[cell - this.lead] ?? "<unreadable>";
    detail.textContent = `${name}${subscript(index, shape)} = ${value}${outlier} · ${addressAt(address, index * elementSize)}`;
    return detail.textContent;
  }

  private drawTable(): void {
    const { field, columns, scroller } = this;
    if (!field) {
      return;
    }
    const rows = Math.ceil(this.count / columns);
    const from = Math.min(Math.max(Math.floor(scroller.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0), rows - 1);
    const to = Math.min(from + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS, rows);
    const across = Array.from({ length: Math.min(columns, this.count) }, (_, column) => column);
    const dark = isDark();
    const cell = (cell: number) => {
      if (cell < this.lead || cell >= this.count) {
        return element("td");
      }
      const [text, heat, odd] = [field.briefs[cell - this.lead], field.heats[cell - this.lead], this.odd.get(cell)];
      const className = classes({ cell: true, missing: text === undefined, [odd ?? ""]: odd !== undefined });
      const made = element("td", { className, ...(cell === this.cursor && { id: "cursor" }) }, text ?? "?");
      made.dataset.cell = String(cell);
      made.style.backgroundColor = typeof heat === "number" && !odd ? heatColour(heat, dark) : "";
      return made;
    };
    const row = (at: number) =>
      element(
        "tr",
        { ariaRowIndex: String(at + 2) },
        element("th", { scope: "row" }, String(field.first - this.lead + at * columns)),
        ...across.map((column) => cell(at * columns + column)),
      );
    const spacer = (count: number) => {
      const made = element("tr", { ariaHidden: "true" });
      made.style.height = `${count * ROW_HEIGHT}px`;
      return made;
    };
    const heads = across.map((column) => element("th", { scope: "col" }, `+${column}`));
    const shown = Array.from({ length: to - from }, (_, at) => row(from + at));
    this.table.ariaRowCount = String(rows + 1);
    this.table.setAttribute("aria-activedescendant", "cursor");
    this.table.replaceChildren(
      element("thead", {}, element("tr", {}, element("th", { className: "corner" }, "index"), ...heads)),
      element("tbody", {}, spacer(from), ...shown, spacer(rows - to)),
    );
  }

  private drawMap(): void {
    const { field, columns } = this;
    if (!field) {
      return;
    }
    const rows = Math.ceil(this.count / columns);
    const width = Math.min((document.body.clientWidth * 0.25) / columns, LARGEST_DOT);
    const height = Math.min(Math.max(this.scroller.offsetHeight - 8, 1) / rows, LARGEST_DOT, Math.max(width, 2));
    const context = pen(this.canvas, width * columns, height * rows);
    this.dot = { width, height };
    const box = (cell: number, least: number) => {
      const [wide, high] = [Math.max(width, least), Math.max(height, least)];
      const [x, y] = [(cell % columns) * width, Math.floor(cell / columns) * height];
      return [
        Math.round(x - (wide - width) / 2),
        Math.round(y - (high - height) / 2),
        Math.ceil(wide),
        Math.ceil(high),
      ] as const;
    };
    const [dark, flat] = [isDark(), themed("flat")];
    field.heats.forEach((heat, at) => {
      context.fillStyle = heat === null ? flat : heatColour(heat, dark);
      context.fillRect(...box(at + this.lead, 1));
    });
    [context.fillStyle, context.strokeStyle] = [themed("wrong"), themed("text")];
    for (const [cell, kind] of this.odd) {
      const [x, y, wide, high] = box(cell, SMALLEST_MARK);
      context.fillRect(x, y, wide, high);
      if (kind === "non-finite") {
        context.stroke(new Path2D(`M${x} ${y}l${wide} ${high}M${x + wide} ${y}l${-wide} ${high}`));
      }
    }
    if (this.table.classList.contains("walked")) {
      context.strokeRect(...box(this.cursor, SMALLEST_MARK));
    }
  }
}
