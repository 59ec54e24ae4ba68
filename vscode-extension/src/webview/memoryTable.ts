// The heat map's values, as a table that scrolls over a whole slice and holds only the cells in sight.

import { type Area, type HeatMap, HOTTEST } from "../memoryProtocol.ts";
import { element, isDark } from "./dom.ts";
import { heatColour } from "./heat.ts";
import { clamp, indexAt, originOf, type Spot } from "./memoryPlane.ts";
import { cellOf, kindsOf } from "./memoryText.ts";

/** As in panel.css. */
const ROW_HEIGHT = 22;
const PADDING = 9;
/** A browser has a limit. Past this one, a pixel of scrolling passes more cells. */
const LONGEST_EXTENT = 8_000_000;

interface Listener {
  onHover: (index: number) => string;
  onPick: (index: number) => void;
  onScroll: () => void;
}

export class MemoryTable {
  readonly table = element("table", { className: "memory", role: "grid", tabIndex: 0, ariaLabel: "Values" });
  private readonly window = element("div", { className: "window" }, this.table);
  private readonly extent = element("div", {}, this.window);
  private readonly digit = element("span", { className: "digit", ariaHidden: "true" }, "0");
  readonly scroller = element("div", { className: "scroller", tabIndex: -1 }, this.extent, this.digit);
  /** The cells that are at least partly in sight. */
  inSight: Area = { row: 0, column: 0, rows: 0, columns: 0 };
  private map: HeatMap | undefined;
  private cursor: number | undefined;
  private digits = 0;
  private corner: Spot = { row: 0, column: 0 };
  /** Where this class last put the scroll bars, which is coarser than `corner`. */
  private scrolled = { top: 0, left: 0 };

  constructor({ onHover, onPick, onScroll }: Listener) {
    new ResizeObserver(() => {
      this.draw();
      onScroll();
    }).observe(this.scroller);
    this.scroller.onscroll = () => {
      const { scrollTop: top, scrollLeft: left } = this.scroller;
      const [last, range] = [this.lastCorner(), this.scrollRange()];
      const row = top === this.scrolled.top ? this.corner.row : Math.round((top / range.top) * last.row);
      const column = left === this.scrolled.left ? this.corner.column : Math.round((left / range.left) * last.column);
      [this.corner, this.scrolled] = [
        { row, column },
        { top, left },
      ];
      this.drawCells();
      onScroll();
    };
    const withCell = (act: (index: number) => void) => (event: MouseEvent) => {
      const index = event.target instanceof Element ? event.target.closest("td")?.dataset.index : undefined;
      if (index !== undefined) {
        act(Number(index));
      }
    };
    this.table.onmousemove = withCell((index) => (this.table.title = onHover(index)));
    this.table.onclick = withCell(onPick);
  }

  show(map: HeatMap, cursor: number | undefined, isNew: boolean): void {
    // Columns that narrowed again would move under the reader.
    this.digits = map.page.cells.reduce((most, { brief }) => Math.max(most, brief.length + 1), isNew ? 4 : this.digits);
    [this.map, this.cursor, this.corner] = [map, cursor, isNew ? { row: 0, column: 0 } : this.corner];
    this.draw();
  }

  /** Scrolls as little as it can to a spot that is next to those in sight, and centres any other. */
  reveal({ row, column }: Spot): void {
    const start = (first: number, fitting: number, wanted: number) =>
      wanted < first - 1 || wanted > first + fitting
        ? wanted - Math.floor(fitting / 2)
        : clamp(first, wanted - fitting + 1, wanted);
    const { rows, columns } = this.fitting();
    this.corner = { row: start(this.corner.row, rows, row), column: start(this.corner.column, columns, column) };
    this.draw();
  }

  private widths(): { head: number; cell: number } {
    const digit = this.digit.getBoundingClientRect().width;
    const { plane, count = 0 } = this.map ?? {};
    const head = Math.max(String(plane?.axes ? plane.rows : count).length, "index".length);
    const cell = Math.max(this.digits, String(plane?.columns).length + 1);
    return { head: Math.ceil(head * digit) + 2 * PADDING, cell: Math.ceil(cell * digit) + PADDING };
  }

  private fitting(): { rows: number; columns: number } {
    const { head, cell } = this.widths();
    return {
      rows: Math.max(Math.floor(this.scroller.clientHeight / ROW_HEIGHT) - 1, 1),
      columns: Math.max(Math.floor((this.scroller.clientWidth - head) / cell), 1),
    };
  }

  private lastCorner(): Spot {
    const [{ rows = 0, columns = 0 } = {}, fitting] = [this.map?.plane, this.fitting()];
    return { row: Math.max(rows - fitting.rows, 0), column: Math.max(columns - fitting.columns, 0) };
  }

  private scrollRange(): { top: number; left: number } {
    const { scrollHeight, clientHeight, scrollWidth, clientWidth } = this.scroller;
    return { top: Math.max(scrollHeight - clientHeight, 1), left: Math.max(scrollWidth - clientWidth, 1) };
  }

  private draw(): void {
    const { map, scroller } = this;
    if (!map || scroller.offsetParent === null) {
      return;
    }
    const { head, cell } = this.widths();
    const width = Math.min(head + map.plane.columns * cell, LONGEST_EXTENT);
    const height = Math.min((map.plane.rows + 1) * ROW_HEIGHT, LONGEST_EXTENT);
    [this.extent.style.width, this.extent.style.height] = [`${width}px`, `${height}px`];
    this.window.style.width = `${Math.min(width, scroller.clientWidth)}px`;
    this.window.style.height = `${Math.min(height, scroller.clientHeight)}px`;
    this.table.style.setProperty("--head-width", `${head}px`);
    this.table.style.setProperty("--cell-width", `${cell}px`);
    const [last, range] = [this.lastCorner(), this.scrollRange()];
    this.corner = { row: clamp(this.corner.row, 0, last.row), column: clamp(this.corner.column, 0, last.column) };
    scroller.scrollTop = (this.corner.row / Math.max(last.row, 1)) * range.top;
    scroller.scrollLeft = (this.corner.column / Math.max(last.column, 1)) * range.left;
    this.scrolled = { top: scroller.scrollTop, left: scroller.scrollLeft };
    this.drawCells();
  }

  private drawCells(): void {
    const { map, corner } = this;
    if (!map) {
      return;
    }
    const [{ plane }, fitting, dark] = [map, this.fitting(), isDark()];
    const rows = Math.min(fitting.rows + 1, plane.rows - corner.row);
    // A number that is cut at the edge would read as another.
    const columns = Math.min(fitting.columns, plane.columns - corner.column);
    this.inSight = { ...corner, rows, columns };
    const across = Array.from({ length: columns }, (_, at) => corner.column + at);
    const drawCell = (spot: Spot) => {
      const index = indexAt(plane, spot);
      if (index >= map.count) {
        return element("td");
      }
      const [cell, made] = [cellOf(map, index), element("td", { ariaColIndex: String(spot.column + 2) })];
      const [kind] = kindsOf(cell?.marks);
      made.className = cell ? `cell ${kind?.className ?? ""}` : "";
      made.textContent = cell?.brief ?? "";
      made.dataset.index = String(index);
      made.style.backgroundColor = cell?.heat === undefined || kind ? "" : heatColour(cell.heat / HOTTEST, dark);
      return Object.assign(made, index === this.cursor && { id: "cursor" });
    };
    const [down = 0, along = 0] = plane.axes?.map((axis) => originOf(map, axis)) ?? [
      map.shape.length === 1 ? originOf(map, 0) : 0,
    ];
    const drawRow = (row: number) =>
      element(
        "tr",
        { ariaRowIndex: String(row + 2) },
        element("th", { scope: "row" }, String(down + (plane.axes ? row : row * plane.columns))),
        ...across.map((column) => drawCell({ row, column })),
      );
    const heads = across.map((column) =>
      element("th", { scope: "col" }, plane.axes ? String(along + column) : `+${column}`),
    );
    const what = map.comparison ? "diff" : "index";
    [this.table.ariaRowCount, this.table.ariaColCount] = [String(plane.rows + 1), String(plane.columns + 1)];
    this.table.setAttribute("aria-activedescendant", "cursor");
    this.table.replaceChildren(
      element("thead", {}, element("tr", {}, element("th", { className: "corner" }, what), ...heads)),
      element("tbody", {}, ...Array.from({ length: rows }, (_, at) => drawRow(corner.row + at))),
    );
  }
}
