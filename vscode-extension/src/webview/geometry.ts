// Where things are in a grid of cells.

const PAGE_ROWS = 10;
const [SMALLEST_CELL, LARGEST_CELL] = [4, 96];

/** The cell that a key moves to, among `count` in rows of `columns`. Undefined for any other key. */
export function moved(key: string, withControl: boolean, at: number, columns: number, count: number) {
  const [column, last] = [at % columns, count - 1];
  const byRows = (rows: number) => {
    const reach = Math.floor((last - column) / columns) * columns + column;
    return Math.min(Math.max(at + rows * columns, column), reach);
  };
  const targets: Record<string, number> = {
    ArrowLeft: Math.max(at - 1, 0),
    ArrowRight: Math.min(at + 1, last),
    ArrowUp: byRows(-1),
    ArrowDown: byRows(1),
    PageUp: byRows(-PAGE_ROWS),
    PageDown: byRows(PAGE_ROWS),
    Home: withControl ? 0 : at - column,
    End: withControl ? last : Math.min(at - column + columns - 1, last),
  };
  return count > 0 ? targets[key] : undefined;
}

export interface Layout {
  columns: number;
  rows: number;
  size: number;
}

/** The largest square cells that fit an area. A grid that has rows of its own keeps them. */
export function fit(slots: number, ownColumns: number | undefined, width: number, height: number): Layout {
  for (let size = LARGEST_CELL; ; size -= 1) {
    const columns = ownColumns ?? Math.min(slots, Math.max(Math.floor(width / size), 1));
    const rows = Math.ceil(slots / columns);
    if ((columns * size <= width && rows * size <= height) || size === SMALLEST_CELL) {
      return { columns, rows, size };
    }
  }
}

export function addressAt(address: string, bytes: number): string {
  return address.replace(/0x[\da-f]+$/, (offset) => `0x${(BigInt(offset) + BigInt(bytes)).toString(16)}`);
}
