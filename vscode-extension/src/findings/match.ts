import type { Finding, Place, StopFinding } from "../protocol.ts";

function isSamePlace(a: Place | undefined, b: Place | undefined): boolean {
  return a !== undefined && a.path === b?.path && a.line === b.line;
}

/** The findings that a stop is about. Its words tell best; a new run of a sanitizer has other addresses in them. */
export function findingsAt(stop: StopFinding, all: Finding[]): Finding[] {
  const quoted = all.filter((finding) => stop.message.includes(finding.message));
  const here = (quoted.length > 0 ? quoted : all).filter(
    (finding) => isSamePlace(finding.place, stop.place) && (quoted.length > 0 || finding.kind === stop.kind),
  );
  return here.length > 0 ? here : quoted;
}
