// What the status bar's picker offers for the text that has been typed.

import type { Focus } from "./protocol.ts";

/** The label is a console command. */
export interface FocusChoice {
  label: string;
  description: string;
  alwaysShow?: boolean;
}

export function waveWord(focus: Focus): string {
  return focus.wave.split(" ")[0] ?? "wave";
}

export function laneChoices(focus: Focus): FocusChoice[] {
  return focus.lanes.map(({ index, state, item }) => ({
    label: `lane ${index}`,
    description: [item && `item ${item}`, state, index === focus.lane && "focused"].filter(Boolean).join(", "),
  }));
}

/** Undefined if the text can only filter the list of lanes. A number that is no lane is a work-item's global id. */
export function typedChoice(focus: Focus, typed: string): FocusChoice | undefined {
  const text = typed.trim();
  const choice = (label: string, description = "go there") => ({ label, description, alwaysShow: true });
  const [, word, number] = /^(lane *)?(\d+)$/.exec(text) ?? [];
  if (focus.lanes.some((lane) => lane.index === Number(number))) {
    return undefined;
  }
  if (word !== undefined) {
    return choice(`lane ${Number(number)}`, `${focus.wave} has no such lane`);
  }
  if (/^\d[\d, ]*$/.test(text)) {
    return choice(`item ${text}`, "go to this global id");
  }
  const line = text.replace(/^(?=[(#])/, `${waveWord(focus)} `);
  return /^[a-z-]+ +[(#\d]/.test(line) ? choice(line) : undefined;
}
