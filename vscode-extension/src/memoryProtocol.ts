// The `gpusan/memory` request. adapter/src/view/panels has the same shapes.

export const MEMORY_REQUEST = "gpusan/memory";

export interface MemorySource {
  source?: string | undefined;
  /** The address of the shared variable in whose own frame `source` is read. */
  variable?: string | undefined;
  /** The lane that it is read in, if that is not the focused one. */
  lane?: number | undefined;
}

export interface MemoryQuery extends MemorySource {
  reference?: string | undefined;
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
