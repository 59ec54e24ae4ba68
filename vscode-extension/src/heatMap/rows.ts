// Turns a row of Variables into what the heat map reads. A name alone can mean something else in the selected frame.

import type { MemorySource } from "../memoryProtocol.ts";

export interface Row {
  name: string;
  evaluateName?: string;
  memoryReference?: string;
  variablesReference?: number;
}

/** What a context menu passes. */
export interface ClickedRow {
  container?: Row;
  variable?: Row;
}

export interface RowsMessage {
  type: string;
  command?: string;
  event?: string;
  seq?: number;
  request_seq?: number;
  arguments?: object;
  body?: object;
}

const SHARED_SCOPES = ["Local Memory", "Shared Memory", "Shared Local Memory"];
const LANE = /^lane (\d+)$/;
/** An element of raw memory, or the segment itself. */
const NAMELESS = /^[[(]|^(\w+#)?0x/;

type Home = Omit<MemorySource, "source"> | "shared scope";

function homeOf(row: Row, parent: Home = {}): Omit<MemorySource, "source"> {
  if (parent === "shared scope") {
    return row.evaluateName === undefined ? {} : { variable: address(row) };
  }
  const lane = LANE.exec(row.name)?.[1];
  return lane === undefined ? parent : { lane: Number(lane) };
}

function address(row: Row): string | undefined {
  return row.memoryReference?.split("@")[0];
}

/** Follows one session's messages, to know under which lane or shared variable each row is. */
export class Rows {
  private readonly homes = new Map<number | undefined, Home>();
  private readonly asked = new Map<number | undefined, number | undefined>();

  hear({ type, command, event, seq, request_seq, arguments: given, body }: RowsMessage): void {
    const { scopes = [], variables = [] } = (body ?? {}) as { scopes?: Row[]; variables?: Row[] };
    if (event === "stopped") {
      this.homes.clear();
    } else if (command === "scopes") {
      for (const scope of scopes.filter(({ name }) => SHARED_SCOPES.includes(name))) {
        this.homes.set(scope.variablesReference, "shared scope");
      }
    } else if (command === "variables" && type === "request") {
      this.asked.set(seq, (given as Row).variablesReference);
    } else if (command === "variables") {
      const parent = this.homes.get(this.asked.get(request_seq));
      this.asked.delete(request_seq);
      for (const row of variables.filter(({ variablesReference }) => variablesReference)) {
        this.homes.set(row.variablesReference, homeOf(row, parent));
      }
    }
  }

  source(row: Row, container: Row | undefined): MemorySource {
    const home = homeOf(row, this.homes.get(container?.variablesReference));
    if (LANE.test(row.name) && container?.evaluateName === undefined) {
      throw new Error(`Expand ${row.name}, and choose one of its arrays or pointers.`);
    }
    const named = LANE.test(row.name) ? container?.evaluateName : row.evaluateName;
    const place = named === undefined && NAMELESS.test(row.name) ? address(row) : undefined;
    return { ...home, source: named ?? place ?? row.name };
  }
}
