// The expression that a row of Variables or of Watch stands for.

interface Row {
  name?: string;
  evaluateName?: string;
  /** A watch has only this. */
  expression?: string;
}

/** What a context menu passes. The editor's passes its file. */
export interface Clicked {
  variable?: Row;
  container?: Row;
}

const LANE = /^lane \d+$/;

/** A scalar expands to a row for each lane, and a row of the Lanes scope to that lane's locals. */
export function expressionOfRow(row: Row, container: Row = {}): string {
  const ofLanes = LANE.test(row.name ?? "") ? (container.evaluateName ?? container.expression) : undefined;
  const ofLocal = LANE.test(container.name ?? "") ? row.name : undefined;
  const found = ofLanes ?? row.evaluateName ?? ofLocal;
  if (found === undefined) {
    throw new Error(`“${row.name ?? ""}” is not an expression. Choose a variable in Locals, or type one in Lanes.`);
  }
  return found;
}
