// The heat map's words for its elements and areas.

import { type Area, type Cell, type HeatMap, type Mark, MARKS } from "../memoryProtocol.ts";
import { addressAt } from "./geometry.ts";
import { type Axes, coordinates, holds, indexAt, isInPlane, originOf, spotOf } from "./memoryPlane.ts";

/** The gravest first. */
export const KINDS: { mark: Mark; className: string; key: string; meaning: string }[] = [
  { mark: "nonFinite", className: "non-finite", key: "n", meaning: "NaN or infinite" },
  { mark: "differs", className: "differs", key: "d", meaning: "different" },
  { mark: "outlier", className: "outlier", key: "o", meaning: "outlier" },
  { mark: "unreadable", className: "unreadable", key: "u", meaning: "unreadable" },
];

export function kindsOf(marks = 0): typeof KINDS {
  return KINDS.filter(({ mark }) => marks & MARKS[mark]);
}

/** Undefined if it is not on the page. */
export function cellOf({ plane, page }: HeatMap, index: number): Cell | undefined {
  const spot = spotOf(plane, index);
  const at = (spot.row - page.area.row) * page.area.columns + spot.column - page.area.column;
  return isInPlane(plane, index) && holds(page.area, spot) ? page.cells[at] : undefined;
}

/** A part for each axis, as the program writes them: `[2][5]`, or in Fortran `(6,3)`. */
export function bracketed({ lowerBounds }: Axes, parts: (string | number)[]): string {
  return lowerBounds ? `(${[...parts].reverse().join()})` : parts.map((part) => `[${part}]`).join("");
}

export function subscript(axes: Axes, index: number): string {
  const parts = coordinates(index, axes.shape).map((own, axis) => own + originOf(axes, axis));
  return bracketed(axes, parts);
}

export function describeShape({ shape, lowerBounds }: Axes): string {
  return (lowerBounds ? [...shape].reverse() : shape).join(" × ") || "1";
}

export function describeElement(map: HeatMap, index: number): string {
  const cell = cellOf(map, index);
  const marks = cell?.marks ?? 0;
  return [
    `${map.name}${subscript(map, index)}${cell ? ` = ${cell.value}` : ""}`,
    cell?.expected !== undefined && `expected ${cell.expected}`,
    cell?.difference !== undefined && `off by ${cell.difference}`,
    cell?.difference !== undefined && !(marks & MARKS.differs) && "within tolerance",
    marks & MARKS.outlier && "outlier",
    map.pitch && addressAt(map.address, index * map.pitch),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** `[2][0…63][128…191]` */
export function describeArea(map: HeatMap, area: Area): string {
  const { plane, shape, count } = map;
  const run = (first: number, length: number) => (length > 1 ? `${first}…${first + length - 1}` : String(first));
  if (!plane.axes) {
    const [first, last] = [indexAt(plane, area), Math.min(indexAt(plane, area) + area.rows * area.columns, count) - 1];
    return area.columns === plane.columns
      ? `${subscript(map, first)} to ${subscript(map, last)}`
      : `rows ${run(area.row, area.rows)}, columns ${run(area.column, area.columns)}`;
  }
  const lengths = { [plane.axes[0]]: area.rows, [plane.axes[1]]: area.columns };
  const corner = coordinates(indexAt(plane, area), shape);
  const parts = corner.map((own, axis) => run(own + originOf(map, axis), lengths[axis] ?? 1));
  return bracketed(map, parts);
}

export function describeBuffer(map: HeatMap): string {
  const minus = map.comparison ? `, minus ${map.comparison.file}` : "";
  return `${describeShape(map)} × ${map.type} at ${map.address}${minus}`;
}
