// The Lanes panel: values as rows, and the wave's lanes as columns.

import type { LaneCell, LaneHead, LaneRow, LanesPicture, LanesQuery } from "../protocol.ts";
import { classes, counted, element, isDark, keyEntry, labelled, options } from "./dom.ts";
import { moved } from "./geometry.ts";
import { heatColour } from "./heat.ts";
import { content, detail, key, run, send, toolbar } from "./shell.ts";

const REGISTER_TYPES = ["i32", "u32", "x32", "f32", "f16x2", "bf16x2"];
const narrow = matchMedia("(max-width: 640px)");
const STATE_MARKS = { active: "●", divergent: "○", inactive: "–" };

let query: LanesQuery = { watches: [], locals: true };
let picture: LanesPicture | undefined;
/** Counts cells along the rows. */
let cursor = 0;
/** Rows that the user has just asked for are scrolled to. */
let isAsking = false;
/** Where the user was in each function's rows, for when its frame is shown again. */
const places = new Map<string, { row: number; scrollTop: number }>();

const title = element("span", { className: "title" });
const watch = element("input", { placeholder: "Add an expression", ariaLabel: "Add an expression", spellcheck: false });
const locals = element("input", { type: "checkbox" });
const registers = element("select", {}, element("option", { value: "" }, "off"), ...options(REGISTER_TYPES));
const values = element("input", { type: "checkbox" });
const table = element("table", { className: "lanes", role: "grid", tabIndex: 0, ariaLabel: "Values by lane" });
const scroller = element("div", { className: "scroller" }, table);
const remark = element("p", { className: "advice" });
toolbar.append(
  title,
  watch,
  labelled("Locals", locals),
  labelled("Registers", registers),
  labelled("Numbers", values),
  remark,
);
content.append(scroller);

function ask(change: Partial<LanesQuery>): void {
  [query, isAsking] = [{ ...query, ...change }, true];
  send<"lanes">({ kind: "query", query });
}

function remove(row: LaneRow): void {
  ask({ watches: query.watches.filter((text) => text !== row.whole) });
}

function describeLane(lane: LaneHead): string {
  return [`lane ${lane.index}`, lane.item && `item ${lane.item}`, lane.state].filter(Boolean).join(", ");
}

function describe(row: LaneRow, column: number): string {
  const [cell, lane] = [row.cells[column], picture?.focus.lanes[column]];
  if (!cell || !lane) {
    return `${row.name}${row.isError ? ":" : " ="} ${row.summary}`;
  }
  const remarks = [
    cell.was !== undefined && `was ${cell.was}`,
    cell.isOutlier && "outlier",
    cell.mayBeStale && "may be stale",
    describeLane(lane),
  ];
  return `${row.name} = ${cell.text} · ${remarks.filter(Boolean).join(" · ")}`;
}

function marks(cell: LaneCell): string {
  const isMissing = cell.kind === "absent" || cell.kind === "unreadable";
  return classes({
    cell: true,
    outlier: cell.isOutlier && cell.kind !== "nonFinite",
    "non-finite": cell.kind === "nonFinite",
    missing: isMissing,
    changed: cell.was !== undefined,
  });
}

function heading(row: LaneRow, summary: string): HTMLElement {
  const removal = { className: "remove", tabIndex: -1, title: "Remove (Delete)", ariaLabel: `Remove ${row.whole}` };
  return element(
    "div",
    { className: "row-head" },
    element("span", { className: "name" }, row.name),
    element("span", { className: "summary" }, summary),
    row.section === "watches" && element("button", { ...removal, onclick: remove.bind(undefined, row) }, "×"),
  );
}

/** A section of the table. Its heading is beside its cells, or in a narrow panel on a line above them. */
function drawRow(row: LaneRow, { focus, rows }: LanesPicture, at: number): HTMLElement {
  const hasOwnCells = row.cells.length > 0 && !row.isUniform;
  const head = heading(row, hasOwnCells ? row.summary : "");
  const own = (cell: LaneCell, column: number) => {
    const made = element(
      "td",
      { className: marks(cell), title: describe(row, column) },
      element("span", {}, cell.brief),
    );
    made.classList.toggle("inactive", focus.lanes[column]?.state === "inactive");
    made.classList.toggle("focused", focus.lanes[column]?.index === focus.lane);
    made.style.backgroundColor = cell.heat === undefined ? "" : heatColour(cell.heat, isDark());
    return made;
  };
  const [first] = row.cells;
  const shared = () =>
    element(
      "td",
      { colSpan: focus.lanes.length, className: classes({ shared: true, error: row.isError }) },
      element(
        "span",
        { className: first ? marks(first) : "", title: first?.text ?? row.summary },
        first?.text ?? row.summary,
        first && element("i", {}, first.was === undefined ? "in every lane" : `in every lane, was ${first.was}`),
      ),
    );
  const cells = hasOwnCells ? row.cells.map(own) : [shared()];
  const lines = narrow.matches
    ? [[element("th", { scope: "rowgroup", colSpan: focus.lanes.length }, head)], cells]
    : [[element("th", { scope: "row", title: `${row.name}: ${row.summary}` }, head), ...cells]];
  return element(
    "tbody",
    { className: classes({ "new-section": at > 0 && rows[at - 1]?.section !== row.section }) },
    ...lines.map((line) => element("tr", {}, ...line)),
  );
}

function draw(): void {
  if (!picture) {
    return;
  }
  const drawn = picture;
  const { focus, rows } = drawn;
  const head = (lane: LaneHead, column: number) => {
    const suspect = rows.some((row) => row.cells[column]?.isOutlier);
    const className = classes({
      [lane.state]: true,
      focused: lane.index === focus.lane,
      suspect,
      fourth: column % 4 === 0,
    });
    const state = element("small", { ariaLabel: lane.state }, STATE_MARKS[lane.state]);
    return element("th", { scope: "col", className, title: describeLane(lane) }, String(lane.index), state);
  };
  title.replaceChildren(element("b", {}, focus.wave), ` in ${drawn.function}`);
  remark.textContent = drawn.remark ?? (rows.length > 0 ? "" : "Add an expression, or turn Locals or Registers on.");
  table.className = classes({ lanes: true, compact: query.hidesValues, narrow: narrow.matches });
  const corner = !narrow.matches && element("th", { className: "corner" }, "lane");
  table.replaceChildren(
    element("thead", {}, element("tr", {}, corner, ...focus.lanes.map(head))),
    ...rows.map((row, at) => drawRow(row, drawn, at)),
  );
  const cells = rows.flatMap((row) => row.cells);
  const entries: [boolean, ...Parameters<typeof keyEntry>][] = [
    [true, "plain", STATE_MARKS.active, "active"],
    [focus.lanes.some((lane) => lane.state === "divergent"), "plain", STATE_MARKS.divergent, "divergent"],
    [focus.lanes.some((lane) => lane.state === "inactive"), "inactive", STATE_MARKS.inactive, "inactive"],
    [cells.some((cell) => cell.was !== undefined), "changed", "", "changed"],
    [cells.some((cell) => cell.kind === "absent"), "missing", "·", "not in this call or scope"],
    [cells.some((cell) => cell.kind === "unreadable"), "missing", "?", "unreadable"],
  ];
  const outliers = rows.flatMap((row, at) =>
    row.cells.flatMap((cell, column) => (cell.isOutlier ? [at * focus.lanes.length + column] : [])),
  );
  const onclick = () => {
    table.focus({ preventScroll: true });
    moveCursor(outliers.find((cell) => cell > cursor) ?? outliers[0] ?? cursor);
  };
  const finder = element(
    "button",
    { title: "Go to the next", onclick },
    keyEntry("outlier", "", counted(outliers.length, "outlier")),
  );
  key.replaceChildren(
    ...(outliers.length > 0 ? [finder] : []),
    ...entries.filter(([isUsed]) => isUsed).map(([, ...entry]) => keyEntry(...entry)),
  );
  detail.textContent = "Click a lane, or press Enter on it, to focus it.";
  showCursor();
}

function laneHeads(): HTMLElement[] {
  return [...table.querySelectorAll<HTMLElement>("th[scope=col]")];
}

function place(): { row: LaneRow | undefined; column: number; cell: HTMLElement | undefined } {
  const width = picture?.focus.lanes.length ?? 1;
  const [at, column] = [Math.floor(cursor / width), cursor % width];
  const cells = table.tBodies[at]?.querySelectorAll("td");
  return { row: picture?.rows[at], column, cell: cells?.[column] ?? cells?.[0] };
}

function showCursor(): void {
  const { row, column, cell } = place();
  table.querySelector("#cursor")?.removeAttribute("id");
  laneHeads().forEach((head, at) => head.classList.toggle("pointed", at === column));
  if (row && cell) {
    cell.id = "cursor";
    table.setAttribute("aria-activedescendant", cell.id);
    if (document.activeElement === table) {
      detail.textContent = describe(row, column);
    }
  }
}

function moveCursor(to: number): void {
  cursor = to;
  showCursor();
  const { cell, column } = place();
  cell?.scrollIntoView({ block: "nearest", inline: "nearest" });
  laneHeads()[column]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function revealFocusedLane(): void {
  table.querySelector("th.focused")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** The column under the pointer, also in a cell that all lanes share. */
function pointedAt({ target, clientX }: MouseEvent): { at: number; column: number } | undefined {
  const column = laneHeads().findIndex((head) => clientX < head.getBoundingClientRect().right);
  const cell = target instanceof Element ? target.closest("td, th[scope=col]") : null;
  const at = [...table.tBodies].findIndex((section) => section.contains(cell));
  return cell && column >= 0 ? { at, column } : undefined;
}

function focusLane(column: number): void {
  const lane = picture?.focus.lanes[column];
  if (lane) {
    send({ kind: "lane", lane: lane.index });
  }
}

table.onmousemove = (event) => {
  const pointed = pointedAt(event);
  const row = pointed && picture?.rows[pointed.at];
  if (row) {
    detail.textContent = describe(row, pointed.column);
  }
};
table.onclick = (event) => {
  const pointed = pointedAt(event);
  if (pointed && picture) {
    cursor = Math.max(pointed.at, 0) * picture.focus.lanes.length + pointed.column;
    showCursor();
    focusLane(pointed.column);
  }
};
table.onfocus = showCursor;
table.onkeydown = (event) => {
  const width = picture?.focus.lanes.length ?? 1;
  const next = moved(event.key, event.ctrlKey, cursor, width, width * (picture?.rows.length ?? 0));
  const { row, column } = place();
  if (next !== undefined) {
    moveCursor(next);
  } else if (event.key === "Enter" || event.key === " ") {
    focusLane(column);
  } else if (event.key === "Delete" && row?.section === "watches") {
    remove(row);
  } else {
    return;
  }
  event.preventDefault();
};
watch.onkeydown = (event) => {
  if (event.key === "Enter" && watch.value.trim() !== "") {
    ask({ watches: [...new Set([...query.watches, watch.value.trim()])] });
    watch.value = "";
  }
};
locals.onchange = () => {
  ask({ locals: locals.checked });
};
registers.onchange = () => {
  ask({ registers: registers.value || undefined });
};
values.onchange = () => {
  ask({ hidesValues: !values.checked });
};
narrow.onchange = () => {
  draw();
  revealFocusedLane();
};

run<"lanes">({
  showQuery(asked) {
    query = asked;
    [locals.checked, registers.value, values.checked] = [asked.locals, asked.registers ?? "", !asked.hidesValues];
  },
  show(next) {
    const before = picture?.focus;
    if (picture) {
      places.set(picture.function, {
        row: Math.floor(cursor / picture.focus.lanes.length),
        scrollTop: scroller.scrollTop,
      });
    }
    const [width, { row = 0, scrollTop = 0 } = {}] = [next.focus.lanes.length, places.get(next.function)];
    const hasMoved = before?.lane !== next.focus.lane || before.wave !== next.focus.wave;
    const column = hasMoved ? next.focus.lanes.findIndex((lane) => lane.index === next.focus.lane) : place().column;
    const added = next.rows.findIndex(
      (own) => !picture?.rows.some((old) => old.section === own.section && old.whole === own.whole),
    );
    const [wasAsked, isOtherCall] = [isAsking && added >= 0, picture?.function !== next.function];
    [picture, isAsking] = [next, false];
    cursor = Math.max(Math.min(row, next.rows.length - 1), 0) * width + Math.min(Math.max(column, 0), width - 1);
    draw();
    scroller.scrollTop = scrollTop;
    if (wasAsked) {
      table.tBodies[added]?.querySelector(".row-head")?.scrollIntoView({ block: "center", inline: "nearest" });
    }
    if (hasMoved || isOtherCall) {
      revealFocusedLane();
    }
  },
  redraw: draw,
  keyboardTarget: () => table,
});
