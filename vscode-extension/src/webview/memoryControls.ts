// The heat map's toolbar: what to read, as what, against what, and which slice.

import type { HeatMap, MemoryChoice, MemoryPicture, MemoryQuery } from "../memoryProtocol.ts";
import { element, filler, labelled, options } from "./dom.ts";
import { type Axes, clamp, coordinates, originOf, parseIndex, stride } from "./memoryPlane.ts";
import { bracketed, describeShape, subscript } from "./memoryText.ts";
import { toolbar } from "./shell.ts";

const FLOATS = "f32 f64 f16 bf16 e4m3 e5m2 e4m3fnuz e5m2fnuz e2m1 e2m3 e3m2 e8m0";
const TYPES = `${FLOATS} i8 i16 i32 i64 u8 u16 u32 u64 x8 x16 x32 x64`.split(" ");
/** What belongs to one layout, and would be wrong in the next. */
const PLACE = { at: undefined, zoom: undefined, axes: undefined };

interface Listener {
  ask: (query: MemoryQuery) => void;
  goTo: (index: number) => void;
  cursor: () => number;
}

type Input = HTMLInputElement & { show: (value: string | number | undefined) => void };

function input(properties: Partial<HTMLInputElement>, onChange: (own: HTMLInputElement) => void): Input {
  const made = element("input", { spellcheck: false, ...properties });
  const fill = filler(made);
  made.onchange = () => {
    onChange(made);
  };
  const show = (value: string | number | undefined) => {
    fill(String(value ?? ""));
  };
  return Object.assign(made, { show });
}

function text(own: HTMLInputElement | HTMLSelectElement): string | undefined {
  return own.value.trim() || undefined;
}

function number(own: HTMLInputElement): number | undefined {
  return Number.isFinite(own.valueAsNumber) ? own.valueAsNumber : undefined;
}

export class MemoryControls {
  private query: MemoryQuery = {};
  private map: HeatMap | undefined;
  private choices: MemoryChoice[] = [];
  private readonly listener: Listener;
  private readonly title = element("span", { className: "title" });
  private readonly remark = element("span", { className: "remark", role: "status" });
  private readonly choice = element("select", { className: "choice", ariaLabel: "Variable" });
  private readonly ownType = element("option", { value: "" }, "auto");
  private readonly type = element("select", {}, this.ownType, ...options(TYPES));
  private readonly axes = element("select", { ariaLabel: "Axes", title: "The axes that run down and across" });
  private readonly slices = element("span", { className: "slices" });
  private sliceInputs: Input[] = [];
  readonly source = input(
    { className: "source", placeholder: "C,128x64 or local#0x40", ariaLabel: "Pointer or address" },
    (own) => {
      this.listener.ask({ source: text(own) });
    },
  );
  private readonly shape = input({ className: "shape", title: "A count, or a shape such as 128x64" }, (own) => {
    this.change({ ...PLACE, shape: text(own), columns: undefined });
  });
  private readonly columns = input(
    { type: "number", min: "1", title: "Lay all elements out in rows of this width" },
    (own) => {
      const columns = Math.floor(own.valueAsNumber);
      this.change({ ...PLACE, columns: Number.isSafeInteger(columns) && columns > 0 ? columns : undefined });
    },
  );
  private readonly reference = input({ className: "reference", placeholder: "ref.npy" }, (own) => {
    this.change({ reference: text(own) });
  });
  private readonly tolerances = (["rtol", "atol"] as const).map((name) => {
    const own = input({ type: "number", min: "0", step: "any", className: "tolerance" }, () => {
      this.change({ [name]: number(own) });
    });
    return { name, own, label: labelled(name, own) };
  });
  readonly place = input({ className: "place", title: "An index, such as 12,7 (G)" }, () => undefined);
  private readonly placeLabel = labelled("Go to", this.place);
  private readonly slicing = element("label", { hidden: true }, "Slice", this.slices);

  constructor(listener: Listener) {
    this.listener = listener;
    this.choice.onchange = () => {
      const { source, variable } = this.choices[Number(this.choice.value)] ?? {};
      listener.ask({ source, variable });
    };
    this.type.onchange = () => {
      this.change({ ...PLACE, type: text(this.type) });
    };
    this.axes.onchange = () => {
      const [down = 0, across = 0] = this.axes.value.split(",").map(Number);
      this.change({ axes: [down, across], at: listener.cursor(), zoom: undefined });
    };
    this.place.onkeydown = ({ key }) => {
      if (key === "Enter" && this.map) {
        const index = parseIndex(this.place.value, this.map);
        const missing = `There is no element ${this.place.value} in ${describeShape(this.map)}.`;
        this.remark.textContent = index === undefined ? missing : (this.map.remark ?? "");
        if (index !== undefined) {
          this.place.value = "";
          listener.goTo(index);
        }
      }
    };
    const layout = [labelled("Type", this.type), labelled("Shape", this.shape), labelled("Row", this.columns)];
    const comparing = [labelled("Reference", this.reference), ...this.tolerances.map(({ label }) => label)];
    toolbar.append(this.title, this.choice, this.source, ...layout, ...comparing);
    toolbar.append(this.slicing, this.axes, this.placeLabel, this.remark);
    this.showQuery({});
    this.showMap(undefined);
    this.choice.hidden = true;
  }

  /** The arrow keys go on stepping through the slices. */
  get isSlicing(): boolean {
    return this.slices.contains(document.activeElement);
  }

  showQuery(query: MemoryQuery): void {
    // A read that is cancelled has no answer to say what it was of.
    if (query.source !== this.query.source) {
      this.source.show(query.source);
    }
    this.query = query;
    this.type.value = query.type ?? "";
    this.shape.show(query.shape);
    this.columns.show(query.columns);
    this.reference.show(query.reference);
    this.reference.title = query.reference ?? "A .npy, .npz or safetensors file to compare with";
    for (const { name, own, label } of this.tolerances) {
      own.show(query[name]);
      label.hidden = query.reference === undefined;
    }
  }

  show({ title, choices, map }: MemoryPicture): void {
    const isListed = choices.some(({ isShown }) => isShown);
    const option = ({ source, detail, isShown }: MemoryChoice, at: number) =>
      element("option", { value: String(at), selected: isShown }, `${source}: ${detail}`);
    this.choices = choices;
    this.title.replaceChildren(element("b", { title }, title));
    this.choice.replaceChildren(
      ...(isListed ? [] : [element("option", { value: "", disabled: true, selected: true }, "Variables")]),
      ...choices.map(option),
    );
    this.choice.hidden = choices.length === 0;
    this.source.show(isListed ? "" : this.query.source);
    this.showMap(map);
  }

  /** Moves along the last axis that is sliced. */
  stepSlice(by: number): void {
    const axis = this.slicedAxes().at(-1);
    if (this.map && axis !== undefined) {
      this.slice(axis, (coordinates(this.listener.cursor(), this.map.shape)[axis] ?? 0) + by);
    }
  }

  private change(change: MemoryQuery): void {
    this.listener.ask({ ...this.query, ...change });
  }

  private slicedAxes(): number[] {
    const { shape = [], plane } = this.map ?? {};
    return [...shape.keys()].filter((axis) => plane?.axes?.includes(axis) === false && shape[axis] !== 1);
  }

  private slice(axis: number, wanted: number): void {
    const [shape, cursor] = [this.map?.shape ?? [], this.listener.cursor()];
    const by = clamp(Math.floor(wanted), 0, (shape[axis] ?? 1) - 1) - (coordinates(cursor, shape)[axis] ?? 0);
    this.listener.goTo(cursor + by * stride(shape, axis));
  }

  private showMap(map: HeatMap | undefined): void {
    const slicing = () => JSON.stringify([this.map?.shape, this.map?.lowerBounds, this.slicedAxes()]);
    const before = slicing();
    this.map = map;
    const [axes, sliced] = [map ?? { shape: [] }, this.slicedAxes()];
    this.remark.textContent = map?.remark ?? "";
    this.ownType.textContent = map && this.query.type === undefined ? `auto (${map.type})` : "auto";
    this.shape.placeholder = map ? describeShape(map).replaceAll(" × ", "x") : "128x64";
    this.columns.placeholder = String(map?.plane.columns ?? "");
    this.place.placeholder = subscript(axes, 0);
    this.placeLabel.hidden = !map || map.page.cells.length === map.count;
    for (const { name, own } of this.tolerances) {
      own.placeholder = String(map?.comparison?.[name] ?? "");
    }
    this.slicing.hidden = this.axes.hidden = sliced.length === 0;
    // An input that is made anew loses the keyboard.
    if (before !== slicing()) {
      this.sliceInputs = sliced.map((axis) => this.sliceInput(axes, axis));
      this.slices.replaceChildren(...this.sliceInputs);
      this.axes.replaceChildren(...axisPairs(axes));
    }
    this.axes.value = map?.plane.axes?.join() ?? "";
    const corner = coordinates(map?.plane.base ?? 0, axes.shape);
    sliced.forEach((axis, at) => this.sliceInputs[at]?.show((corner[axis] ?? 0) + originOf(axes, axis)));
  }

  private sliceInput(axes: Axes, axis: number): Input {
    const first = originOf(axes, axis);
    const [min, max] = [String(first), String(first + (axes.shape[axis] ?? 1) - 1)];
    const marked = axes.shape.map((_, other) => (other === axis ? "i" : ":"));
    const ariaLabel = `i in ${bracketed(axes, marked)}`;
    const title = `${ariaLabel}, from ${min} to ${max}. The keys [ and ] step through the slices.`;
    return input({ type: "number", min, max, ariaLabel, title }, (own) => {
      this.slice(axis, (number(own) ?? first) - first);
    });
  }
}

/** `[i][:][:]`, `[:][i][:]`, … */
function axisPairs(axes: Axes): HTMLOptionElement[] {
  const long = [...axes.shape.keys()].filter((axis) => axes.shape[axis] !== 1);
  const pairs = long.flatMap((down) => long.filter((across) => across > down).map((across) => [down, across]));
  const parts = (pair: number[]) => axes.shape.map((_, axis) => (pair.includes(axis) ? ":" : "i"));
  return pairs.reverse().map((pair) => element("option", { value: pair.join() }, bracketed(axes, parts(pair))));
}
