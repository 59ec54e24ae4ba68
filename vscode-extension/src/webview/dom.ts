// Builds elements. A string always becomes a text node, so nothing from the program is ever read as markup.

type Child = Node | string | false | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

export function classes(flags: Record<string, boolean | undefined>): string {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
}

export function labelled(text: string, control: HTMLElement): HTMLLabelElement {
  const isBox = control instanceof HTMLInputElement && control.type === "checkbox";
  return isBox ? element("label", {}, control, text) : element("label", {}, text, control);
}

/** Sets an input's text, unless the user is in the middle of changing it. */
export function filler(input: HTMLInputElement): (text: string) => void {
  let isEdited = false;
  for (const name of ["input", "change", "blur"]) {
    input.addEventListener(name, () => (isEdited = name === "input"));
  }
  return (text) => {
    if (!isEdited) {
      input.value = text;
    }
  };
}

export function options(values: string[]): HTMLOptionElement[] {
  return values.map((value) => element("option", { value }, value));
}

/** One entry of a key: a cell drawn as it is in the table, and what that means. */
export function keyEntry(className: string, sample: string, meaning: string): HTMLElement {
  return element("span", { className: "entry" }, element("span", { className: `cell ${className}` }, sample), meaning);
}

export function counted(count: number, word: string): string {
  return `${count.toLocaleString("en")} ${word}${count === 1 ? "" : "s"}`;
}

/** Sizes a canvas in CSS pixels, sharp on any screen. */
export function pen(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
  const context = canvas.getContext("2d");
  if (!context) {
    throw new Error("There is no canvas to draw on");
  }
  [canvas.width, canvas.height] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  [canvas.style.width, canvas.style.height] = [`${width}px`, `${height}px`];
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** A variable of panel.css, for a canvas. */
export function themed(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
}

export function isDark(): boolean {
  return !["vscode-light", "vscode-high-contrast-light"].some((name) => document.body.classList.contains(name));
}
