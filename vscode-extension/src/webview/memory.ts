// The memory panel: a whole buffer as a heat map, beside a table of the values around the cursor.

import { type Area, type End, type HeatMap, type Mark, type MemoryQuery } from "../memoryProtocol.ts";
import { counted, element, isDark, keyEntry } from "./dom.ts";
import { moved } from "./geometry.ts";
import { heatGradient } from "./heat.ts";
import { MemoryControls } from "./memoryControls.ts";
import { MemoryMap } from "./memoryMap.ts";
import { around, clamp, holds, indexAt, isInPlane, middle, nextOf, type Spot, spotOf, whole } from "./memoryPlane.ts";
import { MemoryTable } from "./memoryTable.ts";
import { describeArea, describeBuffer, describeElement, KINDS, kindsOf } from "./memoryText.ts";
import { content, detail, key, run, send, setState } from "./shell.ts";

const ZOOM = 4;
/** A slice with no longer side needs no zoom. */
const SMALL = 32;
/** With Shift, an arrow crosses the map in so many steps. */
const LEAPS = 16;
const SCROLL_PAUSE_MS = 80;

let query: MemoryQuery = {};
let map: HeatMap | undefined;
/** An element's index. There is none until the user goes somewhere. */
let cursor: number | undefined;
/** `map` is about an older query. */
let isAsking = false;
let scrollTimer = 0;

const controls = new MemoryControls({ ask, goTo, cursor: () => cursor ?? map?.plane.base ?? 0 });
const table = new MemoryTable({
  onHover: (index) => (map ? say(describeElement(map, index)) : ""),
  onPick: goTo,
  onScroll() {
    point();
    window.clearTimeout(scrollTimer);
    scrollTimer = window.setTimeout(turnPage, SCROLL_PAUSE_MS);
  },
});
const picture = new MemoryMap({
  onHover(cells, marks) {
    if (!map || indexAt(map.plane, cells) >= map.count) {
      return "";
    }
    const has = kindsOf(marks).map(({ meaning }) => ` · ${meaning}`);
    const isOne = cells.rows * cells.columns === 1;
    return say(isOne ? describeElement(map, indexAt(map.plane, cells)) : describeArea(map, cells) + has.join(""));
  },
  onPick(spot, near) {
    if (map) {
      const { plane, marked } = map;
      const isNear = (index: number) => isInPlane(plane, index) && holds(near, spotOf(plane, index));
      goTo(KINDS.flatMap(({ mark }) => marked[mark].at).find(isNear) ?? indexAt(plane, spot));
    }
  },
  onDrag(area) {
    zoomTo(middle(area), area);
  },
  onWheel(spot, isInward) {
    zoomBy(isInward ? 1 / ZOOM : ZOOM, spot);
  },
});
const caption = element("span", { className: "caption" });
const zoomButton = (text: string, ariaLabel: string, shortcut: string, factor: number) => {
  const onclick = () => {
    zoomBy(factor);
  };
  return element("button", { ariaLabel, title: `${ariaLabel} (${shortcut})`, onclick }, text);
};
const zoomBar = element(
  "div",
  { className: "zoom" },
  zoomButton("+", "Zoom in", "+", 1 / ZOOM),
  zoomButton("−", "Zoom out", "-", ZOOM),
  zoomButton("All", "Show all", "0", Infinity),
  caption,
);
const overview = element("div", { className: "overview" }, zoomBar, picture.canvas);
content.append(overview, table.scroller);

function say(text: string): string {
  return (detail.textContent = text);
}

function ask(next: MemoryQuery): void {
  [query, isAsking] = [next, true];
  send<"memory">({ kind: "query", query });
}

/** Asks for another part of the same buffer. What is shown meanwhile is still true, and can be worked. */
function move(change: Pick<MemoryQuery, "at" | "zoom">): void {
  content.classList.add("moving");
  ask({ ...query, ...change });
}

function turnPage(): void {
  const isCurrent = !isAsking && document.body.dataset.state === "current";
  if (map && isCurrent && !holds(map.page.area, table.inSight, table.inSight)) {
    const at = Math.min(indexAt(map.plane, middle(table.inSight)), map.count - 1);
    if (at !== query.at) {
      move({ at });
    }
  }
}

function goTo(index: number, zoom?: { area: Area | undefined }): void {
  if (!map) {
    return;
  }
  cursor = clamp(index, 0, map.count - 1);
  const spot = spotOf(map.plane, cursor);
  table.show(map, cursor, false);
  table.reveal(spot);
  if (!controls.isSlicing) {
    table.table.focus({ preventScroll: true });
  }
  point();
  say(describeElement(map, cursor));
  const followed = query.zoom && !holds(query.zoom, spot) ? around(map.plane, spot, query.zoom) : query.zoom;
  const area = zoom ? zoom.area : followed;
  const isLoaded = isInPlane(map.plane, cursor) && holds(map.page.area, table.inSight, table.inSight);
  // An answer that is on its way is about another place.
  if (!isLoaded || area !== query.zoom || isAsking) {
    move({ at: cursor, zoom: area });
  }
}

function zoomTo(spot: Spot, size: { rows: number; columns: number }): void {
  if (map) {
    const base =
      cursor === undefined ? map.plane.base : map.plane.base + cursor - indexAt(map.plane, spotOf(map.plane, cursor));
    goTo(indexAt({ ...map.plane, base }, spot), { area: around(map.plane, spot, size) });
  }
}

function zoomBy(factor: number, spot?: Spot): void {
  if (map) {
    const area = query.zoom ?? whole(map.plane);
    const centre = spot ?? (cursor === undefined ? middle(area) : spotOf(map.plane, cursor));
    zoomTo(centre, { rows: area.rows * factor, columns: area.columns * factor });
  }
}

function goToNext(mark: Mark, isBackward: boolean): void {
  const next = map && nextOf(map.marked[mark].at, cursor ?? -1, isBackward);
  if (next !== undefined) {
    goTo(next);
  }
}

/** The cell that an arrow or a paging key leads to. */
function walked({ plane, dots }: HeatMap, { key, ctrlKey, shiftKey }: KeyboardEvent): number | undefined {
  const from = spotOf(plane, cursor ?? plane.base);
  const to = moved(key, ctrlKey, from.row * plane.columns + from.column, plane.columns, plane.rows * plane.columns);
  if (to === undefined) {
    return undefined;
  }
  const leap = (ahead: string, back: string, side: number) =>
    (Number(key === ahead) - Number(key === back)) * Math.ceil(side / LEAPS);
  const spot =
    shiftKey && key.startsWith("Arrow")
      ? {
          row: clamp(from.row + leap("ArrowDown", "ArrowUp", dots.area.rows), 0, plane.rows - 1),
          column: clamp(from.column + leap("ArrowRight", "ArrowLeft", dots.area.columns), 0, plane.columns - 1),
        }
      : { row: Math.floor(to / plane.columns), column: to % plane.columns };
  return (cursor ?? plane.base) + indexAt(plane, spot) - indexAt(plane, from);
}

/** False if the key means nothing here. */
function press(map: HeatMap, event: KeyboardEvent): boolean {
  const next = event.target === table.table ? walked(map, event) : undefined;
  const factor = { "+": 1 / ZOOM, "=": 1 / ZOOM, "-": ZOOM, "0": Infinity }[event.key];
  const slices = { "[": -1, "]": 1 }[event.key];
  const kind = KINDS.find(({ key }) => key === event.key.toLowerCase());
  if (next !== undefined) {
    goTo(next);
  } else if (event.ctrlKey || event.metaKey || event.altKey) {
    return false;
  } else if (factor !== undefined) {
    zoomBy(factor);
  } else if (slices !== undefined) {
    controls.stepSlice(slices);
  } else if (kind) {
    goToNext(kind.mark, event.shiftKey);
  } else if (event.key === "g") {
    controls.place.select();
    controls.place.focus();
  } else {
    return false;
  }
  return true;
}

function point(): void {
  const isHere = map && cursor !== undefined && isInPlane(map.plane, cursor);
  picture.point(table.inSight, map && isHere ? spotOf(map.plane, cursor ?? 0) : undefined);
}

function drawMap(): void {
  if (!map || content.clientHeight === 0) {
    return;
  }
  zoomBar.hidden = Math.max(map.plane.rows, map.plane.columns) <= SMALL;
  caption.textContent = describeArea(map, map.dots.area);
  const isStacked = getComputedStyle(content).flexDirection === "column";
  const { clientWidth: width, clientHeight: height } = content;
  const room = isStacked
    ? { width: width - 32, height: height * 0.55 }
    : { width: width * (zoomBar.hidden ? 0.25 : 0.5), height };
  picture.show(map, { ...room, height: room.height - zoomBar.offsetHeight - 6 });
  point();
}

function drawKey({ marked, scale, comparison }: HeatMap): void {
  const button = (title: string, child: Node | string, onclick: () => void) =>
    element("button", { title, onclick }, child);
  const finders = KINDS.filter(({ mark }) => marked[mark].count > 0).map(({ mark, className, key, meaning }) => {
    const { count, at } = marked[mark];
    const text = mark === "outlier" ? counted(count, meaning) : `${count.toLocaleString("en")} ${meaning}`;
    const entry = keyEntry(className, mark === "unreadable" ? "?" : "", text);
    entry.append(element("kbd", { ariaHidden: "true" }, key.toUpperCase()));
    const which =
      mark === "unreadable" ? " part" : at.length < count ? ` of ${at.length} that are spread over them` : "";
    return button(`Go to the next${which} (${key.toUpperCase()})`, entry, () => {
      goToNext(mark, false);
    });
  });
  const end = (title: string, { text, index }: End) =>
    button(`Go to the ${title}`, text, () => {
      goTo(index);
    });
  const ramp = element("span", { className: "ramp" });
  ramp.style.backgroundImage = heatGradient(isDark());
  const ends =
    scale && scale.least.text !== scale.greatest.text
      ? [end("least", scale.least), ramp, end("greatest", scale.greatest)]
      : [];
  const agrees = comparison && marked.differs.count === 0;
  const verdict = marked.unreadable.count > 0 ? "No readable element differs" : "No element differs";
  key.replaceChildren(
    ...(agrees ? [element("span", { className: "entry" }, verdict)] : []),
    ...finders,
    ...(ends.length > 0 ? [element("span", { className: "entry scale" }, comparison && "off by", ...ends)] : []),
  );
}

function draw(isNew = false): void {
  if (map) {
    drawKey(map);
    say(cursor === undefined ? describeBuffer(map) : describeElement(map, cursor));
    drawMap();
    table.show(map, cursor, isNew);
    point();
  }
}

/** What the cursor and the table's place belong to. */
function layoutOf(map: HeatMap | undefined): string {
  return JSON.stringify(map && [map.name || map.address, map.type, map.shape, { ...map.plane, base: 0 }]);
}

new ResizeObserver(drawMap).observe(content);
table.table.onfocus = () => {
  if (map && cursor === undefined && table.table.matches(":focus-visible")) {
    table.show(map, indexAt(map.plane, table.inSight), false);
  }
};
document.body.onkeydown = (event) => {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (map && !isTyping && press(map, event)) {
    event.preventDefault();
  }
};

run<"memory">({
  showQuery(asked) {
    query = asked;
    controls.showQuery(asked);
  },
  show(next) {
    const isNew = layoutOf(next.map) !== layoutOf(map);
    [map, isAsking] = [next.map, false];
    content.classList.remove("moving");
    controls.show(next);
    if (!map) {
      setState("notice", next.problem);
      return;
    }
    // A query from elsewhere, such as Show as Heat Map, starts in the first slice.
    if (isNew || (cursor !== undefined && !isInPlane(map.plane, cursor))) {
      cursor = query.at === undefined ? undefined : Math.min(query.at, map.count - 1);
    }
    draw(isNew);
    if (isNew && cursor !== undefined) {
      table.reveal(spotOf(map.plane, cursor));
      point();
    }
    turnPage();
  },
  redraw() {
    draw();
  },
  keyboardTarget: () => (map ? table.table : controls.source),
});
