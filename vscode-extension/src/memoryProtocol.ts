// The `gpusan/memory` request. adapter/src/view/panels has the same shapes.

export interface MemoryQuery {
  source?: string | undefined;
  type?: string | undefined;
  count?: number | undefined;
  page?: number | undefined;
}

export interface MemoryField {
  source: string;
  address: string;
  type: string;
  elementSize: number;
  shape: number[];
  count: number;
  page: number;
  pages: number;
  first: number;
  values: string[];
  briefs: string[];
  heats: (number | null)[];
  nonFinite: number[];
  outliers: number[];
  unreadable: number;
  least?: string;
  greatest?: string;
  remark?: string;
}

export interface MemoryPicture {
  title: string;
  choices: { source: string; detail: string }[];
  field?: MemoryField;
  problem?: string;
}
