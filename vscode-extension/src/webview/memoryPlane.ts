// Where a buffer's elements are in the slice that is shown.

import type { Area, HeatMap, Plane } from "../memoryProtocol.ts";

export interface Spot {
  row: number;
  column: number;
}

export type Axes = Pick<HeatMap, "shape" | "lowerBounds">;

/** The deepest zoom still shows this many rows and columns. */
const LEAST_SIDE = 16;

export function clamp(value: number, least: number, most: number): number {
  return Math.max(Math.min(value, most), least);
}

export function indexAt(plane: Plane, { row, column }: Spot): number {
  return plane.base + row * plane.rowStride + column * plane.columnStride;
}

/** An element's place in its own slice. */
export function spotOf(plane: Plane, index: number): Spot {
  return {
    row: Math.floor(index / plane.rowStride) % plane.rows,
    column: Math.floor(index / plane.columnStride) % plane.columns,
  };
}

export function isInPlane(plane: Plane, index: number): boolean {
  return indexAt(plane, spotOf(plane, index)) === index;
}

export function whole({ rows, columns }: Plane): Area {
  return { row: 0, column: 0, rows, columns };
}

export function holds(area: Area, { row, column }: Spot, size = { rows: 1, columns: 1 }): boolean {
  const fitsDown = row >= area.row && row + size.rows <= area.row + area.rows;
  return fitsDown && column >= area.column && column + size.columns <= area.column + area.columns;
}

export function middle(area: Area): Spot {
  return { row: area.row + Math.floor(area.rows / 2), column: area.column + Math.floor(area.columns / 2) };
}

/** An area of about that size around a spot. Undefined if that is the whole plane. */
export function around(plane: Plane, spot: Spot, size: { rows: number; columns: number }): Area | undefined {
  const side = (wanted: number, all: number) => Math.min(Math.max(Math.ceil(wanted), LEAST_SIDE), all);
  const [rows, columns] = [side(size.rows, plane.rows), side(size.columns, plane.columns)];
  const row = clamp(spot.row - Math.floor(rows / 2), 0, plane.rows - rows);
  const column = clamp(spot.column - Math.floor(columns / 2), 0, plane.columns - columns);
  return rows === plane.rows && columns === plane.columns ? undefined : { row, column, rows, columns };
}

export function coordinates(index: number, shape: number[]): number[] {
  return shape.map((length, axis) => Math.floor(index / stride(shape, axis)) % length);
}

export function stride(shape: number[], axis: number): number {
  return shape.slice(axis + 1).reduce((product, length) => product * length, 1);
}

/** The number that the program gives an axis's first element. */
export function originOf({ lowerBounds }: Axes, axis: number): number {
  return lowerBounds?.at(-1 - axis) ?? 0;
}

/** Reads `C[2][5]`, `a(6,3)`, `2,5` or a position in the whole. Undefined if there is no such element. */
export function parseIndex(text: string, axes: Axes): number | undefined {
  const subscripts = /(\[[^[]*\]\s*)+$|\([^(]*\)\s*$/.exec(text)?.[0] ?? text;
  const written = (subscripts.match(/[^\s,[\]()]+/g) ?? []).map(Number);
  const isFlat = written.length === 1 && axes.shape.length !== 1;
  const lengths = isFlat ? [stride(axes.shape, -1)] : axes.shape;
  const numbers = isFlat
    ? written
    : (axes.lowerBounds ? written.reverse() : written).map((own, axis) => own - originOf(axes, axis));
  const isInside = (own: number, axis: number) => Number.isInteger(own) && own >= 0 && own < (lengths[axis] ?? 0);
  const fits = numbers.length === lengths.length && numbers.every(isInside);
  return fits ? numbers.reduce((index, own, axis) => index + own * stride(lengths, axis), 0) : undefined;
}

/** Goes round a sorted list. */
export function nextOf(indices: number[], from: number, isBackward: boolean): number | undefined {
  return isBackward
    ? (indices.filter((index) => index < from).at(-1) ?? indices.at(-1))
    : (indices.find((index) => index > from) ?? indices[0]);
}
