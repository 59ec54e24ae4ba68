// One dispatch on a canvas: a square for each workgroup, and in it a stripe for each wave.

import type { DispatchPicture, MapGrid, MapGroup, MapWave } from "../protocol.ts";
import { pen, themed } from "./dom.ts";
import { fit, type Layout } from "./geometry.ts";

/** Room for the rings of the outermost workgroups. */
const MARGIN = 12;
/** From this size on, a square has room for text. */
const LABELLED = 48;
const MAX_CALLOUTS = 6;
const CALLOUT_HEIGHT = 18;
const COLOURS = 6;

export interface Spot {
  group: MapGroup;
  wave: MapWave;
}

/** The commonest line is quiet, and red is kept for the line of a fault. */
export function lineColours({ lines, grids }: DispatchPicture): string[] {
  const faulted = grids.flatMap((grid) => grid.groups.flatMap((group) => group.waves)).find((wave) => wave.hasFaulted);
  return lines.map((line, at) => {
    if (at === faulted?.line && (line.count === 1 || line.isRare || at < lines.length - 1)) {
      return themed("wrong");
    }
    return themed(at === lines.length - 1 ? "common" : `line-${at % COLOURS}`);
  });
}

/** The colour of text on a line's colour. */
export function inkOn(colour: string | undefined): string {
  return themed(colour === themed("common") ? "on-heat" : "background");
}

/** A wave that has faulted is red even on the commonest line. */
function colourOf(wave: MapWave, colours: string[]): string {
  return wave.hasFaulted ? themed("wrong") : (colours[wave.line] ?? "");
}

/** A wave's name, written over the map. */
interface Callout {
  spot: Spot;
  left: number;
  top: number;
  width: number;
}

export class GridDrawing {
  layout: Layout = { columns: 1, rows: 1, size: 1 };
  readonly bySlot: Map<number, MapGroup>;
  private readonly canvas: HTMLCanvasElement;
  private readonly picture: DispatchPicture;
  readonly grid: MapGrid;
  private callouts: Callout[] = [];

  constructor(canvas: HTMLCanvasElement, picture: DispatchPicture, grid: MapGrid) {
    [this.canvas, this.picture, this.grid] = [canvas, picture, grid];
    this.bySlot = new Map(grid.groups.map((group) => [group.slot, group]));
  }

  /** Stripes too thin to aim at stand for the workgroup's wave on the rarest line. */
  spotAt(x: number, y: number): Spot | undefined {
    const named = this.callouts.find(
      ({ left, top, width }) => x >= left && x <= left + width && y >= top && y <= top + CALLOUT_HEIGHT,
    );
    if (named) {
      return named.spot;
    }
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
    this.layout = fit(this.grid.slots, this.grid.columns, width - 2 * MARGIN, height - 2 * MARGIN - CALLOUT_HEIGHT);
    const { columns, rows, size } = this.layout;
    const context = pen(
      this.canvas,
      Math.max(columns * size + 2 * MARGIN, width),
      rows * size + 2 * MARGIN + CALLOUT_HEIGHT,
    );
    const [text, isLabelled] = [themed("text"), size >= LABELLED];
    const inks = new Map([...colours, themed("wrong")].map((colour) => [colour, inkOn(colour)]));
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
        const colour = colourOf(wave, colours);
        context.fillStyle = colour;
        context.fillRect(x, y, wide, high);
        context.fillStyle = inks.get(colour) ?? text;
        const number = `:${this.picture.lines[wave.line]?.number ?? "?"}`;
        if (wide >= 7 * number.length + 2 && high >= 12) {
          context.fillText(number, x + wide / 2, y + high / 2);
        }
        if (isLabelled && this.isOdd(wave) && wide >= 10) {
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
    this.callouts = [];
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
    for (const spot of this.oddSpots()) {
      const [left, top, wide, high] = this.box(spot);
      const [x, y, colour] = [left + wide / 2, top + high / 2, colourOf(spot.wave, colours)];
      for (const [style, thickness] of [[themed("background"), 5] as const, [colour, 2.5] as const]) {
        [context.strokeStyle, context.lineWidth] = [style, thickness];
        context.beginPath();
        context.arc(x, y, radius, 0, 2 * Math.PI);
        context.stroke();
      }
      const name = `${spot.wave.hasFaulted ? "✕ " : ""}${spot.wave.name} at ${this.picture.lines[spot.wave.line]?.label ?? ""}`;
      const length = context.measureText(name).width + 12;
      const callout = this.place(spot, x, y, radius + 4, Math.min(length, width - 2), width);
      const isClear = (other: Callout) =>
        other.left + other.width < callout.left ||
        other.left > callout.left + callout.width ||
        Math.abs(other.top - callout.top) > CALLOUT_HEIGHT + 2;
      if (this.callouts.length < MAX_CALLOUTS && this.callouts.every(isClear)) {
        this.callouts.push(callout);
        const box = [callout.left, callout.top, callout.width, CALLOUT_HEIGHT] as const;
        [context.fillStyle, context.lineWidth] = [themed("background"), 1];
        context.fillRect(...box);
        context.strokeRect(...box);
        context.fillStyle = themed("text");
        context.fillText(
          name,
          callout.left + callout.width / 2,
          callout.top + CALLOUT_HEIGHT / 2 + 1,
          callout.width - 8,
        );
      }
    }
  }

  /** Beside the ring at `x` and `y` if there is room, and else under it or over it. */
  private place(spot: Spot, x: number, y: number, gap: number, width: number, room: number): Callout {
    const beside = [x + gap, x - gap - width].find((left) => left >= 0 && left + width <= room);
    if (beside !== undefined) {
      return { spot, width, left: beside, top: y - CALLOUT_HEIGHT / 2 };
    }
    const left = Math.min(Math.max(x - width / 2, 1), room - width - 1);
    const over = y - gap - CALLOUT_HEIGHT;
    return { spot, width, left, top: over >= 0 ? over : y + gap };
  }
}

export function rarest({ waves }: MapGroup): MapWave | undefined {
  const line = Math.min(...waves.map((wave) => wave.line));
  return waves.find((wave) => wave.hasFaulted) ?? waves.find((wave) => wave.line === line);
}
