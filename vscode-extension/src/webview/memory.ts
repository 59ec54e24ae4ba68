// The Local Memory panel: a variable or an address range as a heat map and a table.

import type { MemoryField, MemoryPicture, MemoryQuery } from "../protocol.ts";
import { counted, element, filler, isDark, keyEntry, labelled, options } from "./dom.ts";
import { heatGradient } from "./heat.ts";
import { MemoryView } from "./memoryView.ts";
import { content, detail, key, prefer, preferences, run, send, setState, toolbar } from "./shell.ts";

const FLOATS = "f32 f64 f16 bf16 e4m3 e5m2 e4m3fnuz e5m2fnuz e2m1 e2m3 e3m2 e8m0";
const TYPES = `${FLOATS} i8 i16 i32 i64 u8 u16 u32 u64 x8 x16 x32 x64`.split(" ");
const MAX_COLUMNS = 512;

let query: MemoryQuery = {};
let picture: MemoryPicture | undefined;

const view = new MemoryView();
const title = element("span", { className: "title" });
const choice = element("select", { ariaLabel: "Variable" });
const source = element("input", {
  placeholder: "Pointer or local#0x40",
  ariaLabel: "Pointer or address",
  spellcheck: false,
});
const ownType = element("option", { value: "" }, "its own");
const type = element("select", {}, ownType, ...options(TYPES));
const count = element("input", { type: "number", min: "1" });
const columns = element("input", { type: "number", min: "1", max: String(MAX_COLUMNS) });
const page = element("input", { type: "number", min: "1" });
const [showSource, showCount, showPage] = [filler(source), filler(count), filler(page)];
const remark = element("span", { className: "remark" });
const pageLabel = labelled("Page", page);
pageLabel.hidden = true;
toolbar.append(
  title,
  choice,
  source,
  labelled("Type", type),
  labelled("Count", count),
  labelled("Row", columns),
  pageLabel,
);
toolbar.append(remark);
content.append(...view.parts);

function ask(next: MemoryQuery): void {
  query = next;
  send<"memory">({ kind: "query", query });
}

function positive(input: HTMLInputElement): number | undefined {
  const value = Math.floor(input.valueAsNumber);
  return Number.isSafeInteger(value) && value >= 1 ? value : undefined;
}

function naturalColumns({ shape, count }: MemoryField): number {
  return (shape.length > 1 ? shape.at(-1) : undefined) ?? Math.min(count, count <= 256 ? 16 : 32);
}

function drawKey(field: MemoryField): void {
  const ramp = element("span", { className: "ramp" });
  ramp.style.backgroundImage = heatGradient(isDark());
  const finder = (kind: "non-finite" | "outlier", found: number[], text: string) => {
    const onclick = () => {
      view.goToNext(kind);
    };
    return found.length > 0 ? [element("button", { title: "Go to the next", onclick }, keyEntry(kind, "", text))] : [];
  };
  const hasRange = field.least !== field.greatest;
  key.replaceChildren(
    ...finder("non-finite", field.nonFinite, `${field.nonFinite.length} NaN or infinite`),
    ...finder("outlier", field.outliers, counted(field.outliers.length, "outlier")),
    ...(field.unreadable > 0 ? [keyEntry("missing", "?", `${field.unreadable} unreadable`)] : []),
    ...(hasRange ? [element("span", { className: "entry" }, field.least, ramp, field.greatest)] : []),
  );
}

function draw(): void {
  if (!picture) {
    return;
  }
  const { field, choices, problem } = picture;
  const shown = query.source ?? field?.source;
  const isListed = choices.some((own) => own.source === shown);
  title.replaceChildren(element("b", {}, picture.title));
  remark.textContent = field?.remark ?? "";
  choice.replaceChildren(
    ...(isListed ? [] : [element("option", { value: "", disabled: true, selected: true }, "Variables")]),
    ...choices.map((own) =>
      element("option", { value: own.source, selected: own.source === shown }, `${own.source}: ${own.detail}`),
    ),
  );
  choice.hidden = choices.length === 0;
  showSource(isListed ? "" : (shown ?? ""));
  if (!field) {
    setState("notice", problem);
    return;
  }
  const width = Math.min(Math.max(naturalColumns(field), 1), MAX_COLUMNS);
  ownType.textContent = query.type === undefined ? `its own (${field.type})` : "its own";
  [count.placeholder, columns.placeholder] = [String(field.count), String(width)];
  [page.max, pageLabel.hidden] = [String(field.pages), field.pages === 1];
  showPage(String(field.page + 1));
  view.show(field, Math.min(positive(columns) ?? width, MAX_COLUMNS));
  drawKey(field);
  const pages = field.pages > 1 ? `, page ${field.page + 1} of ${field.pages}` : "";
  detail.textContent = `${field.count.toLocaleString("en")} × ${field.type} at ${field.address}${pages}`;
}

function choose(text: string): void {
  columns.value = "";
  prefer({ columns: undefined });
  ask({ source: text.trim() || undefined });
}

columns.value = String(preferences().columns ?? "");
choice.onchange = () => {
  choose(choice.value);
};
source.onchange = () => {
  choose(source.value);
};
type.onchange = () => {
  ask({ ...query, type: type.value || undefined, page: 0 });
};
count.onchange = () => {
  ask({ ...query, count: positive(count), page: 0 });
};
page.onchange = () => {
  ask({ ...query, page: (positive(page) ?? 1) - 1 });
};
columns.oninput = () => {
  prefer({ columns: positive(columns) });
  draw();
};

run<"memory">({
  showQuery(asked) {
    query = asked;
    type.value = asked.type ?? "";
    showCount(String(asked.count ?? ""));
  },
  show(next) {
    picture = next;
    draw();
  },
  redraw: draw,
  keyboardTarget: () => view.table,
});
