// One dispatch on a canvas: a square for each workgroup, and in it a stripe for each wave.

import type { DispatchPicture, MapGrid, MapGroup, MapWave } from "../protocol.ts";
import { pen, themed } from "./dom.ts";
import { fit, type Layout } from "./geometry.ts";

/** Room for the rings of the outermost workgroups. */
const MARGIN = 12;
/** From this size on, a square has room for text. */
const LABELLED = 48;
const MAX_CALLOUTS = 6;
const COLOURS = 6;

export interface Spot {
  group: MapGroup;
  wave: MapWave;
}

/** The commonest line is quiet, and red is kept for the line of a fault. */
export function lineColours({ lines, grids }: DispatchPicture): string[] {
  const faulted = grids.flatMap((grid) => grid.groups.flatMap((group) => group.waves)).find((wave) => wave.hasFaulted);
  return lines.map((line, at) => {
    if (at === faulted?.line && (line.isRare || at < lines.length - 1)) {
      return themed("wrong");
    }
    return themed(at === lines.length - 1 ? "common" : `line-${at % COLOURS}`);
  });
}

export class GridDrawing {
  layout: Layout = { columns: 1, rows: 1, size: 1 };
  readonly bySlot: Map<number, MapGroup>;
  private readonly canvas: HTMLCanvasElement;
  private readonly picture: DispatchPicture;
  readonly grid: MapGrid;

  constructor(canvas: HTMLCanvasElement, picture: DispatchPicture, grid: MapGrid) {
    [this.canvas, this.picture, this.grid] = [canvas, picture, grid];
    this.bySlot = new Map(grid.groups.map((group) => [group.slot, group]));
  }

  /** Stripes too thin to aim at stand for the workgroup's wave on the rarest line. */
  spotAt(x: number, y: number): Spot | undefined {
    const { columns, size } = this.layout;
    const [across, down] = [(x - MARGIN) / size, (y - MARGIN) / size];
    const near = size < 12 ? this.oddSpots().find((spot) => this.distance(spot, x, y) < MARGIN) : undefined;
    const group =
      across >= 0 && across < columns ? this.bySlot.get(Math.floor(down) * columns + Math.floor(across)) : undefined;
    const wave =
      group &&
      (size / group.waves.length >= 6 ? group.waves[Math.floor((across % 1) * group.waves.length)] : rarest(group));
    return near ?? (group && wave && { group, wave });
  }

  corner(slot: number): [number, number] {
    const { columns, size } = this.layout;
    return [MARGIN + (slot % columns) * size, MARGIN + Math.floor(slot / columns) * size];
  }

  /** With `only`, the other lines fade. */
  draw(width: number, height: number, colours: string[], cursor: Spot | undefined, only: number | undefined): void {
    this.layout = fit(this.grid.slots, this.grid.columns, width - 2 * MARGIN, height - 2 * MARGIN);
    const { columns, rows, size } = this.layout;
    const context = pen(this.canvas, Math.max(columns * size + 2 * MARGIN, width), rows * size + 2 * MARGIN);
    const [text, background, isLabelled] = [themed("text"), themed("background"), size >= LABELLED];
    context.font = `11px ${themed("code-font")}`;
    [context.textAlign, context.textBaseline, context.fillStyle] = ["center", "middle", themed("flat")];
    for (let slot = 0; slot < this.grid.slots; slot += 1) {
      if (!this.bySlot.has(slot)) {
        const [x, y] = this.corner(slot);
        context.fillRect(x + Math.floor(size / 2) - 1, y + Math.floor(size / 2) - 1, 2, 2);
      }
    }
    for (const group of this.grid.groups) {
      const odd = group.waves.find((wave) => wave.line === only) ?? rarest(group);
      const isSplit = size / group.waves.length >= 6;
      for (const wave of isSplit || !odd ? group.waves : [odd]) {
        const [x, y, wide, high] = this.box({ group, wave });
        context.globalAlpha = only === undefined || wave.line === only ? 1 : 0.15;
        context.fillStyle = colours[wave.line] ?? text;
        context.fillRect(x, y, wide, high);
        const number = `:${this.picture.lines[wave.line]?.number ?? "?"}`;
        if (wide >= 7 * number.length + 2 && high >= 12) {
          context.fillStyle = colours[wave.line] === themed("common") ? text : background;
          context.fillText(number, x + wide / 2, y + high / 2);
        }
        if (isLabelled && this.isOdd(wave) && wide >= 10) {
          context.fillStyle = background;
          context.fillText(wave.hasFaulted ? "✕" : "◆", x + wide / 2, y + 9);
        }
      }
      context.globalAlpha = 1;
      if (isLabelled) {
        const [x, y] = this.corner(group.slot);
        context.fillStyle = text;
        context.fillText(group.id, x + (size - 6) / 2, y + 7, size - 6);
      }
    }
    const focused = this.spots().find(({ wave }) => wave.isFocused);
    for (const [spot, colour] of [[focused, text] as const, [cursor, themed("focus")] as const]) {
      if (spot && this.bySlot.get(spot.group.slot) === spot.group) {
        const [x, y, wide, high] = this.box(spot);
        [context.strokeStyle, context.lineWidth] = [colour, 2];
        context.strokeRect(x - 1, y - 1, wide + 2, high + 2);
      }
    }
    if (!isLabelled) {
      this.callOut(context, colours, width);
    }
  }

  spots(): Spot[] {
    return this.grid.groups.flatMap((group) => group.waves.map((wave) => ({ group, wave })));
  }

  private isOdd(wave: MapWave): boolean {
    return wave.hasFaulted === true || this.picture.lines[wave.line]?.isRare === true;
  }

  /** The most remarkable first. */
  private oddSpots(): Spot[] {
    const rank = ({ wave }: Spot) => (wave.hasFaulted ? -1 : wave.line);
    return this.spots()
      .filter(({ wave }) => this.isOdd(wave))
      .sort((a, b) => rank(a) - rank(b));
  }

  private distance(spot: Spot, fromX: number, fromY: number): number {
    const [x, y, wide, high] = this.box(spot);
    return Math.hypot(x + wide / 2 - fromX, y + high / 2 - fromY);
  }

  private box({ group, wave }: Spot): [number, number, number, number] {
    const { size } = this.layout;
    const [x, y] = this.corner(group.slot);
    const [side, label] = [size - (size >= LABELLED ? 6 : size >= 16 ? 2 : 1), size >= LABELLED ? 16 : 0];
    if (size / group.waves.length < 6) {
      return [x, y + label, side, side - label];
    }
    const edge = (at: number) => Math.round((at * (side + 1)) / group.waves.length);
    const at = group.waves.indexOf(wave);
    return [
      x + edge(at),
      y + label,
      edge(at + 1) - edge(at) - (size >= 24 || wave === group.waves.at(-1) ? 1 : 0),
      side - label,
    ];
  }

  /** A ring round each odd wave, and a name beside the first few. */
  private callOut(context: CanvasRenderingContext2D, colours: string[], width: number): void {
    const radius = Math.max(this.layout.size * 0.75, MARGIN - 2);
    const taken: [number, number, number][] = [];
    for (const spot of this.oddSpots()) {
      const [left, top, wide, high] = this.box(spot);
      const [x, y, colour] = [left + wide / 2, top + high / 2, colours[spot.wave.line] ?? ""];
      for (const [style, thickness] of [[themed("background"), 5] as const, [colour, 2.5] as const]) {
        [context.strokeStyle, context.lineWidth] = [style, thickness];
        context.beginPath();
        context.arc(x, y, radius, 0, 2 * Math.PI);
        context.stroke();
      }
      const name = `${spot.wave.hasFaulted ? "✕ " : ""}${spot.wave.name} at ${this.picture.lines[spot.wave.line]?.label ?? ""}`;
      const length = context.measureText(name).width + 12;
      const fitsRight = x + radius + 4 + length <= width;
      const start = fitsRight ? x + radius + 4 : x - radius - 4 - length;
      const isFree = taken.every(([from, to, at]) => to < start || from > start + length || Math.abs(at - y) > 20);
      if (taken.length < MAX_CALLOUTS && start >= 0 && isFree) {
        taken.push([start, start + length, y]);
        [context.fillStyle, context.lineWidth] = [themed("background"), 1];
        context.fillRect(start, y - 9, length, 18);
        context.strokeRect(start, y - 9, length, 18);
        context.fillStyle = themed("text");
        context.fillText(name, start + length / 2, y + 1);
      }
    }
  }
}

export function rarest({ waves }: MapGroup): MapWave | undefined {
  const line = Math.min(...waves.map((wave) => wave.line));
  return waves.find((wave) => wave.hasFaulted) ?? waves.find((wave) => wave.line === line);
}
