// The adapter's own requests. adapter/src/view/panels has the same shapes.

import { MEMORY_REQUEST, type MemoryPicture, type MemoryQuery } from "./memoryProtocol.ts";

export type * from "./memoryProtocol.ts";

export const DEBUG_TYPE = "gpusan-gdb";

/** Lines count from 1. */
export interface Place {
  path: string;
  line: number;
}

export interface LaneHead {
  index: number;
  state: "active" | "divergent" | "inactive";
  item?: string;
}

export interface Focus {
  wave: string;
  lane: number;
  lanes: LaneHead[];
}

export interface StopFinding {
  kind: string;
  message: string;
  place?: Place;
}

export interface LineOfLanes extends Place {
  lanes: number[];
  text: string;
  hasFocus: boolean;
}

export interface FaultOnLine extends Place {
  text: string;
}

export interface LanesQuery {
  watches: string[];
  locals: boolean;
  registers?: string | undefined;
  /** Only the panel reads this. */
  hidesValues?: boolean;
}

export interface LaneCell {
  kind: "value" | "nonFinite" | "unreadable" | "absent";
  text: string;
  brief: string;
  heat?: number;
  isOutlier: boolean;
  mayBeStale: boolean;
  was?: string;
}

export interface LaneRow {
  section: "fault" | "watches" | "locals" | "registers";
  whole: string;
  name: string;
  summary: string;
  cells: LaneCell[];
  isUniform: boolean;
  isError: boolean;
}

export interface LanesPicture {
  focus: Focus;
  function: string;
  rows: LaneRow[];
  remark?: string;
}

export interface MapLine {
  label: string;
  number?: number;
  count: number;
  isRare: boolean;
}

export interface MapWave {
  name: string;
  line: number;
  isFocused?: boolean;
  hasFaulted?: boolean;
}

export interface MapGroup {
  slot: number;
  id: string;
  waves: MapWave[];
}

export interface MapGrid {
  title: string;
  slots: number;
  columns?: number;
  groups: MapGroup[];
}

export interface DispatchPicture {
  waveWord: string;
  groupWord: string;
  /** Rarest first. */
  lines: MapLine[];
  grids: MapGrid[];
}

export interface Finding {
  number: number;
  tool: string;
  kind: string;
  title: string;
  message: string;
  severity: "error" | "warning" | "note";
  count: number;
  logLine: number;
  place?: Place;
  related: { message: string; place: Place }[];
}

export interface Report {
  log?: string;
  findings: Finding[];
  remarks: string[];
}

/** The requests about a stop: what each takes besides `frameId`, and what it answers. */
export interface Requests {
  focus: [
    object,
    { focus?: Focus; finding?: StopFinding; rank?: number; ignorableSignal?: string; memoryScope?: string },
  ];
  lines: [object, { lines: LineOfLanes[]; faults: FaultOnLine[] }];
  lanes: [LanesQuery, LanesPicture];
  memory: [MemoryQuery, MemoryPicture];
  dispatch: [object, DispatchPicture];
}

export function requestName(name: keyof Requests): string {
  return name === "memory" ? MEMORY_REQUEST : `gpusan/${name}`;
}

export type PanelName = "lanes" | "memory" | "dispatch";
export type Query<Name extends keyof Requests> = Requests[Name][0];
export type Reply<Name extends keyof Requests> = Requests[Name][1];

/** A button beside a notice, which sends the message of that kind. */
export type NoticeAction = "cancel" | "ready";

/** From the extension to a panel. While `waiting`, what it shows is out of date. */
export type ToPanel<Name extends PanelName> = { query: Query<Name> } & (
  { kind: "picture"; picture: Reply<Name> } | { kind: "waiting" | "notice"; text: string; action?: NoticeAction }
);

export type FromPanel<Name extends PanelName> =
  | { kind: "ready" }
  | { kind: "cancel" }
  | { kind: "query"; query: Query<Name> }
  | { kind: "lane"; lane: number }
  | { kind: "wave"; name: string };
