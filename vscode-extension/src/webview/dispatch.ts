// The Dispatch panel: every workgroup, coloured by the source line that its waves are on.

import type { DispatchPicture, MapLine } from "../protocol.ts";
import { GridDrawing, inkOn, lineColours, rarest, type Spot } from "./dispatchGrid.ts";
import { counted, element } from "./dom.ts";
import { moved } from "./geometry.ts";
import { content, detail, run, send, setState, toolbar } from "./shell.ts";

const SMALLEST_HEIGHT = 120;
const TITLE_HEIGHT = 24;

let picture: DispatchPicture | undefined;
let drawings: GridDrawing[] = [];
let cursor: Spot | undefined;
/** The line that the pointer or the keyboard is on in the legend. */
let only: number | undefined;

const title = element("span", { className: "title" });
const legend = element("div", { className: "legend", role: "group", ariaLabel: "Source lines, rarest first" });
const maps = element("div", {
  className: "scroller maps",
  tabIndex: 0,
  role: "application",
  ariaLabel: "Dispatch map. The arrow keys move, and Enter focuses.",
});
toolbar.append(title);
content.append(maps, legend);

function describe({ wave }: Spot): string {
  const remarks = [wave.hasFaulted && "faulted", wave.isFocused && "focused"].filter(Boolean);
  detail.textContent = [`${wave.name} at ${picture?.lines[wave.line]?.label ?? ""}`, ...remarks].join(" · ");
  return detail.textContent;
}

function choose(spot: Spot | undefined): void {
  if (spot) {
    cursor = spot;
    send({ kind: "wave", name: spot.wave.name });
  }
}

function paint(): void {
  if (picture && maps.clientWidth > 0) {
    const colours = lineColours(picture);
    const room = drawings.length > 1 ? maps.offsetHeight / drawings.length - TITLE_HEIGHT : maps.offsetHeight - 2;
    const shownCursor = maps.matches(":focus-visible") ? cursor : undefined;
    for (const drawing of drawings) {
      drawing.draw(maps.clientWidth, Math.max(room, SMALLEST_HEIGHT), colours, shownCursor, only);
    }
    legend.querySelectorAll<HTMLElement>(".swatch").forEach((swatch, at) => {
      swatch.style.backgroundColor = colours[at] ?? "";
      swatch.style.color = inkOn(colours[at]);
    });
  }
}

function legendEntry(line: MapLine, at: number, { waveWord }: DispatchPicture, spots: Spot[]): HTMLElement {
  const own = spots.filter(({ wave }) => wave.line === at);
  const isolate = (line: number | undefined) => () => {
    only = line;
    paint();
  };
  const [onmouseenter, onmouseleave] = [isolate(at), isolate(undefined)];
  const onclick = () => {
    const at = own.findIndex(({ wave }) => wave.isFocused);
    const faulted = at < 0 ? own.find(({ wave }) => wave.hasFaulted) : undefined;
    choose(faulted ?? own[(at + 1) % own.length]);
  };
  return element(
    "button",
    {
      title: `Focus the next ${waveWord} on ${line.label}`,
      onclick,
      onmouseenter,
      onmouseleave,
      onfocus: onmouseenter,
      onblur: onmouseleave,
    },
    element("span", { className: "swatch" }, own.some(({ wave }) => wave.hasFaulted) ? "✕" : line.isRare ? "◆" : ""),
    element("span", { className: "name" }, line.label),
    element("span", { className: "count" }, counted(line.count, waveWord)),
  );
}

function show(next: DispatchPicture): void {
  [picture, only] = [next, undefined];
  const sections = next.grids.map((grid) => {
    const canvas = element("canvas");
    const drawing = new GridDrawing(canvas, next, grid);
    canvas.onmousemove = ({ offsetX, offsetY }) => {
      const spot = drawing.spotAt(offsetX, offsetY);
      canvas.title = spot ? describe(spot) : "";
      canvas.classList.toggle("pointing", spot !== undefined);
    };
    canvas.onclick = ({ offsetX, offsetY }) => {
      choose(drawing.spotAt(offsetX, offsetY));
    };
    return { drawing, parts: next.grids.length > 1 ? [element("h2", {}, grid.title), canvas] : [canvas] };
  });
  drawings = sections.map(({ drawing }) => drawing);
  const spots = drawings.flatMap((drawing) => drawing.spots());
  const heading = next.grids.length === 1 ? (next.grids[0]?.title ?? "") : `${next.grids.length} dispatches`;
  cursor = spots.find(({ wave }) => wave.isFocused) ?? spots[0];
  title.replaceChildren(element("b", {}, heading), ` · ${counted(spots.length, next.waveWord)}`);
  maps.replaceChildren(...sections.flatMap(({ parts }) => parts));
  const keyboardAt = [...legend.children].findIndex((entry) => entry === document.activeElement);
  const entries = next.lines.map((line, at) => legendEntry(line, at, next, spots));
  legend.replaceChildren(...entries);
  entries[keyboardAt]?.focus();
  detail.textContent = `Each square is a ${next.groupWord}. Click to focus a ${next.waveWord}.`;
  paint();
  if (spots.length === 0) {
    setState("notice", `No ${next.waveWord} is on the GPU. Set a breakpoint in a kernel, or pause while one runs.`);
  }
}

/** Left and right go through the waves. The other keys go by workgroup, past those that are not resident. */
function stepFrom(from: Spot, { key, ctrlKey }: KeyboardEvent): Spot | undefined {
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const spots = drawings.flatMap((drawing) => drawing.spots());
    return spots[spots.findIndex(({ wave }) => wave === from.wave) + (key === "ArrowLeft" ? -1 : 1)] ?? from;
  }
  const drawing = drawings.find(({ bySlot }) => bySlot.get(from.group.slot) === from.group);
  const slot = drawing && moved(key, ctrlKey, from.group.slot, drawing.layout.columns, drawing.grid.slots);
  if (!drawing || slot === undefined) {
    return undefined;
  }
  const { groups } = drawing.grid;
  const after = groups.find((group) => group.slot >= slot) ?? groups.at(-1);
  const before = groups.filter((group) => group.slot <= slot).at(-1) ?? groups[0];
  const group = slot > from.group.slot ? after : before;
  const wave = group && rarest(group);
  return wave ? { group, wave } : from;
}

maps.onkeydown = (event) => {
  const next = cursor && stepFrom(cursor, event);
  if (next) {
    cursor = next;
    describe(next);
    paint();
    reveal(next);
  } else if (event.key === "Enter" || event.key === " ") {
    choose(cursor);
  } else {
    return;
  }
  event.preventDefault();
};

function reveal({ group }: Spot): void {
  const at = drawings.findIndex(({ bySlot }) => bySlot.get(group.slot) === group);
  const [x = 0, y = 0] = drawings[at]?.corner(group.slot) ?? [];
  const top = (maps.querySelectorAll("canvas")[at]?.offsetTop ?? 0) + y;
  maps.scrollTo(x - maps.clientWidth / 2, top - maps.clientHeight / 2);
}

maps.onfocus = maps.onblur = paint;
new ResizeObserver(paint).observe(maps);
run<"dispatch">({ show, redraw: paint, keyboardTarget: () => maps });
