// The picture of a slice, or of the part that is zoomed to. What is marked is drawn last, and never too small to see.

import { type Area, type HeatMap, HOTTEST, MARKS } from "../memoryProtocol.ts";
import { element, isDark, pen, themed } from "./dom.ts";
import { heatChannels, heatColour } from "./heat.ts";
import { clamp, holds, type Spot } from "./memoryPlane.ts";
import { KINDS } from "./memoryText.ts";

const LARGEST_CELL = 24;
/** A long, thin slice is stretched to this. */
const LEAST_SIDE = 120;
const [SMALLEST_MARK, RING] = [5, 8];
/** Up to so many dots of a kind are enlarged. More would hide the rest. */
const FEW = 48;
const LEAST_DRAG = 6;
const WHEEL_PAUSE_MS = 300;

type Box = [x: number, y: number, width: number, height: number];

interface Listener {
  /** Given the cells of the dot that is pointed at, and its marks. */
  onHover: (cells: Area, marks: number) => string;
  /** Given the cells within a mark's width of the click. */
  onPick: (spot: Spot, near: Area) => void;
  onDrag: (area: Area) => void;
  onWheel: (spot: Spot, isInward: boolean) => void;
}

function bytes(base64: string): Uint8Array {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

export class MemoryMap {
  readonly canvas = element("canvas", { role: "img", ariaLabel: "Heat map" });
  /** The dots and their marks, which change less often than what is drawn over them. */
  private readonly ground = element("canvas");
  private area: Area = { row: 0, column: 0, rows: 1, columns: 1 };
  private step = { rows: 1, columns: 1 };
  private marks: Uint8Array = new Uint8Array();
  private size = { width: 1, height: 1 };
  private over: { inSight?: Area | undefined; cursor?: Spot | undefined } = {};

  constructor({ onHover, onPick, onDrag, onWheel }: Listener) {
    let [pressed, wheeled]: [MouseEvent?, number?] = [];
    const dragged = (to: MouseEvent) =>
      pressed && Math.hypot(to.offsetX - pressed.offsetX, to.offsetY - pressed.offsetY) >= LEAST_DRAG
        ? this.between(pressed.offsetX, pressed.offsetY, to.offsetX, to.offsetY)
        : undefined;
    this.canvas.onpointerdown = (event) => {
      pressed = event.button === 0 ? event : undefined;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (event) => {
      const { cells, at } = this.dotAt(this.spotAt(event.offsetX, event.offsetY));
      this.canvas.title = onHover(cells, this.marks[at] ?? 0);
      if (pressed) {
        this.paint(dragged(event));
      }
    };
    this.canvas.onpointerup = (event) => {
      const [area, { offsetX: x, offsetY: y }, reach] = [dragged(event), event, SMALLEST_MARK / 2 + 1];
      if (area) {
        onDrag(area);
      } else if (pressed) {
        const isFine = this.size.width / this.area.columns > reach && this.size.height / this.area.rows > reach;
        onPick(
          this.spotAt(x, y),
          isFine ? this.between(x, y, x, y) : this.between(x - reach, y - reach, x + reach, y + reach),
        );
      }
      pressed = undefined;
      this.paint();
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      // A touchpad sends dozens for one stroke.
      if (event.deltaY !== 0 && event.timeStamp - (wheeled ?? -Infinity) > WHEEL_PAUSE_MS) {
        wheeled = event.timeStamp;
        onWheel(this.spotAt(event.offsetX, event.offsetY), event.deltaY < 0);
      }
    };
  }

  show({ dots }: HeatMap, room: { width: number; height: number }): void {
    [this.area, this.step, this.marks] = [dots.area, dots.step, bytes(dots.marks)];
    const { rows, columns } = this.area;
    const square = Math.min(room.width / columns, room.height / rows, LARGEST_CELL);
    const side = (cells: number, most: number) =>
      Math.max(Math.floor(Math.max(cells * square, Math.min(cells * LARGEST_CELL, LEAST_SIDE, most))), 1);
    this.size = { width: side(columns, room.width), height: side(rows, room.height) };
    const [context, heats] = [pen(this.ground, this.size.width, this.size.height), bytes(dots.heats)];
    this.drawHeats(context, heats);
    this.drawMarks(context, heats);
    this.paint();
  }

  /** Outlines the table's cells and the cursor. */
  point(inSight: Area | undefined, cursor: Spot | undefined): void {
    this.over = { inSight, cursor };
    this.paint();
  }

  private get across(): number {
    return Math.ceil(this.area.columns / this.step.columns);
  }

  private spotAt(x: number, y: number): Spot {
    const { row, column, rows, columns } = this.area;
    return {
      row: row + clamp(Math.floor((y / this.size.height) * rows), 0, rows - 1),
      column: column + clamp(Math.floor((x / this.size.width) * columns), 0, columns - 1),
    };
  }

  private between(x: number, y: number, otherX: number, otherY: number): Area {
    const first = this.spotAt(Math.min(x, otherX), Math.min(y, otherY));
    const last = this.spotAt(Math.max(x, otherX), Math.max(y, otherY));
    return { ...first, rows: last.row - first.row + 1, columns: last.column - first.column + 1 };
  }

  private dotAt({ row, column }: Spot): { cells: Area; at: number } {
    const { area, step } = this;
    const at =
      Math.floor((row - area.row) / step.rows) * this.across + Math.floor((column - area.column) / step.columns);
    return { cells: this.cellsOf(at), at };
  }

  private cellsOf(dot: number): Area {
    const { area, step } = this;
    const [down, along] = [Math.floor(dot / this.across) * step.rows, (dot % this.across) * step.columns];
    const [rows, columns] = [Math.min(step.rows, area.rows - down), Math.min(step.columns, area.columns - along)];
    return { row: area.row + down, column: area.column + along, rows, columns };
  }

  /** In whole pixels. One that is enlarged is moved in from the edge, not cut by it. */
  private box(cells: Area, least: number): Box {
    const side = (first: number, length: number, all: number, pixels: number) => {
      const [start, end] = [Math.round((first / all) * pixels), Math.round(((first + length) / all) * pixels)];
      const shown = Math.max(end - start, least);
      return [
        shown > end - start ? clamp(Math.round((start + end - shown) / 2), 0, pixels - shown) : start,
        shown,
      ] as const;
    };
    const [x, width] = side(cells.column - this.area.column, cells.columns, this.area.columns, this.size.width);
    const [y, height] = side(cells.row - this.area.row, cells.rows, this.area.rows, this.size.height);
    return [x, y, width, height];
  }

  private drawHeats(context: CanvasRenderingContext2D, heats: Uint8Array): void {
    const dark = isDark();
    const palette = Array.from({ length: HOTTEST + 1 }, (_, heat) => [...heatChannels(heat / HOTTEST, dark), 255]);
    const image = new ImageData(this.across, heats.length / this.across);
    heats.forEach((heat, at) => {
      image.data.set(palette[heat] ?? [], 4 * at);
    });
    const small = element("canvas", { width: image.width, height: image.height });
    small.getContext("2d")?.putImageData(image, 0, 0);
    const [wide, high] = [this.area.columns / this.step.columns, this.area.rows / this.step.rows];
    // Without it, a picture with fewer pixels than dots would leave rows out.
    context.imageSmoothingEnabled = wide > this.ground.width || high > this.ground.height;
    context.drawImage(small, 0, 0, wide, high, 0, 0, this.size.width, this.size.height);
  }

  private drawMarks(context: CanvasRenderingContext2D, heats: Uint8Array): void {
    const fills = {
      nonFinite: themed("wrong"),
      outlier: themed("wrong"),
      differs: themed("differs"),
      unreadable: hatch(context),
    };
    const coldest = heatColour(0, isDark());
    for (const { mark } of [...KINDS].reverse()) {
      const marked = [...this.marks.keys()].filter((at) => (this.marks[at] ?? 0) & MARKS[mark]);
      const isFew = marked.length <= FEW;
      context.strokeStyle = themed("text");
      for (const at of marked) {
        const box = this.box(this.cellsOf(at), isFew ? SMALLEST_MARK : mark === "unreadable" ? 1 : 2);
        if (mark === "differs" && !isFew) {
          // Among many differences, the larger are the stronger. Those that overlap must not add up.
          Object.assign(context, { globalAlpha: 1, fillStyle: coldest }).fillRect(...box);
          context.globalAlpha = 0.5 + Math.min((heats[at] ?? 0) / HOTTEST, 1) / 2;
        }
        context.fillStyle = fills[mark];
        context.fillRect(...box);
        if (isFew && mark === "nonFinite") {
          const [x, y, width, height] = box;
          context.beginPath();
          context.arc(x + width / 2, y + height / 2, Math.max(RING, Math.min(width, height) * 0.7), 0, 2 * Math.PI);
          context.stroke();
        }
      }
      context.globalAlpha = 1;
    }
  }

  private paint(dragged?: Area): void {
    const context = pen(this.canvas, this.size.width, this.size.height);
    if (this.ground.width > 0 && this.ground.height > 0) {
      context.drawImage(this.ground, 0, 0, this.size.width, this.size.height);
    }
    const outline = (cells: Area, least: number, colour: string) => {
      const [x, y, width, height] = this.box(cells, least);
      context.strokeStyle = themed(colour);
      context.strokeRect(x + 0.5, y + 0.5, width - 1, height - 1);
    };
    const { inSight, cursor } = this.over;
    if (inSight && !holds(inSight, this.area, this.area)) {
      const isHere = holds(this.area, inSight) || holds(inSight, this.area);
      outline(inSight, isHere ? SMALLEST_MARK + 4 : 0, "quiet");
    }
    if (cursor && holds(this.area, cursor)) {
      outline({ ...cursor, rows: 1, columns: 1 }, SMALLEST_MARK + 4, "text");
    }
    if (dragged) {
      outline(dragged, 1, "text");
    }
  }
}

/** Grey stripes on the panel's own colour, which no value has. */
function hatch(context: CanvasRenderingContext2D): CanvasPattern | string {
  const tile = element("canvas", { width: 6, height: 6 });
  const own = tile.getContext("2d");
  if (own) {
    [own.fillStyle, own.strokeStyle] = [themed("background"), "gray"];
    own.fillRect(0, 0, 6, 6);
    own.stroke(new Path2D("M0 6L6 0"));
  }
  return context.createPattern(tile, "repeat") ?? "gray";
}
