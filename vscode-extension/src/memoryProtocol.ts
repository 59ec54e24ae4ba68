// The heat map's request. adapter/src/view/panels/heat_map has the same shapes.

export const MEMORY_REQUEST = "gpusan/heatMap";

export interface MemorySource {
  /** An expression or an address, with any suffix. By default, the first shared variable. */
  source?: string | undefined;
  /** The address of the shared variable in whose own frame `source` is read. */
  variable?: string | undefined;
  /** The lane that it is read in, if that is not the focused one. */
  lane?: number | undefined;
}

/** A rectangle of a plane. */
export interface Area {
  row: number;
  column: number;
  rows: number;
  columns: number;
}

export interface MemoryQuery extends MemorySource {
  type?: string | undefined;
  shape?: string | undefined;
  /** Lays all elements out in rows of this width. */
  columns?: number | undefined;
  /** The axes that run down and across. */
  axes?: [number, number] | undefined;
  reference?: string | undefined;
  rtol?: number | undefined;
  atol?: number | undefined;
  /** The element that the slice goes through, and the page is around. */
  at?: number | undefined;
  zoom?: Area | undefined;
}

/** The slice that is shown. Its cells are the elements `base + row * rowStride + column * columnStride`. */
export interface Plane {
  base: number;
  rows: number;
  columns: number;
  rowStride: number;
  columnStride: number;
  /** Absent if all elements are laid out in rows. */
  axes?: [number, number];
}

/** The bits of a cell's or a dot's marks. */
export const MARKS = { nonFinite: 1, differs: 2, outlier: 4, unreadable: 8 };
export type Mark = keyof typeof MARKS;

/** A heat is from 0 to `HOTTEST`. Any other means that there is no number to colour. */
export const HOTTEST = 254;

/** An area reduced to dots, each of which stands for `step` cells. `heats` and `marks` have a byte for each, in base64. */
export interface Dots {
  area: Area;
  step: { rows: number; columns: number };
  heats: string;
  marks: string;
}

export interface Cell {
  value: string;
  /** The value or its difference, to fit a table. */
  brief: string;
  heat?: number;
  marks?: number;
  expected?: string;
  difference?: string;
}

export interface End {
  text: string;
  index: number;
}

export interface HeatMap {
  /** What to write before an element's subscripts. */
  name: string;
  address: string;
  type: string;
  /** The bytes from one element to the next. A tensor with strides has none. */
  pitch?: number;
  /** The last axis varies fastest, also in Fortran. */
  shape: number[];
  /** Those of a Fortran array, in the order in which the program writes its axes. */
  lowerBounds?: number[];
  count: number;
  remark?: string;
  comparison?: { file: string; rtol: number; atol: number };
  scale?: { least: End; greatest: End };
  /** In the whole buffer. Of very many, `at` has the first and an even spread. */
  marked: Record<Mark, { count: number; at: number[] }>;
  plane: Plane;
  dots: Dots;
  /** Row by row. The last row of a buffer may be short. */
  page: { area: Area; cells: Cell[] };
}

export interface MemoryChoice {
  source: string;
  variable?: string;
  detail: string;
  isShown: boolean;
}

export interface MemoryPicture {
  title: string;
  choices: MemoryChoice[];
  map?: HeatMap;
  problem?: string;
}
