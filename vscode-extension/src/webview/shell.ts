// What the panels share: a toolbar, the picture, a line of detail, and the conversation with the extension.

import type { FromPanel, PanelName, Query, Reply, ToPanel } from "../protocol.ts";
import { element } from "./dom.ts";

/** Choices that change only the drawing. */
interface Preferences {
  hidesValues?: boolean;
  columns?: number | undefined;
}

const [RETRY_MS, SETTLE_MS, LONGEST_HOLD_MS] = [200, 2000, 15_000];

const host = acquireVsCodeApi<Preferences>();

export const toolbar = element("div", { className: "toolbar" });
export const content = element("main");
export const detail = element("div", { className: "detail", role: "status" });
export const key = element("div", { className: "key" });
const notice = element("p", { className: "notice", role: "alert" });

/** The query that was sent last, until the extension repeats it. What comes before that is about an older one. */
let unanswered: string | undefined;

export function send<Name extends PanelName>(message: FromPanel<Name>): void {
  unanswered = message.kind === "query" ? JSON.stringify(message.query) : unanswered;
  host.postMessage(message);
}

/** VS Code shows a new focus by putting the keyboard in the editor, where the next Enter would change the source. */
const keyboard = { isHeld: false, timer: 0 };

function releaseKeyboard(): void {
  keyboard.isHeld = false;
}

/** Moves the debugger's focus, and keeps the keyboard until the editor has settled or the user turns elsewhere. */
export function moveFocus(message: FromPanel<PanelName> & { kind: "lane" | "wave" }): void {
  keyboard.isHeld = true;
  window.clearTimeout(keyboard.timer);
  keyboard.timer = window.setTimeout(releaseKeyboard, LONGEST_HOLD_MS);
  send(message);
}

export function preferences(): Preferences {
  return host.getState() ?? {};
}

export function prefer(change: Preferences): void {
  host.setState({ ...preferences(), ...change });
}

export function setState(state: "current" | "waiting" | "notice", text = ""): void {
  document.body.dataset.state = state;
  content.ariaBusy = String(state === "waiting");
  notice.textContent = text;
}

interface Painter<Name extends PanelName> {
  showQuery?: (query: Query<Name>) => void;
  show: (picture: Reply<Name>) => void;
  /** Draws the same again, for another theme. */
  redraw: () => void;
  /** Where the keyboard goes when VS Code gives it to the panel. */
  keyboardTarget: () => HTMLElement | undefined;
}

export function run<Name extends PanelName>(painter: Painter<Name>): void {
  document.body.append(toolbar, notice, content, element("footer", {}, detail, key));
  window.addEventListener("message", ({ data: message }: MessageEvent<ToPanel<Name>>) => {
    if (unanswered !== undefined && unanswered !== JSON.stringify(message.query)) {
      return;
    }
    unanswered = undefined;
    painter.showQuery?.(message.query);
    if (message.kind === "picture") {
      setState("current");
      painter.show(message.picture);
      takeKeyboard();
      window.clearTimeout(keyboard.timer);
      keyboard.timer = window.setTimeout(releaseKeyboard, SETTLE_MS);
    } else {
      setState(message.kind, message.text);
      detail.textContent = "";
    }
  });
  const takeKeyboard = () => {
    if (document.hasFocus() && document.activeElement === document.body) {
      painter.keyboardTarget()?.focus({ preventScroll: true });
    }
  };
  window.addEventListener("focus", takeKeyboard);
  const reclaim = () => {
    if (keyboard.isHeld && !document.hasFocus()) {
      send({ kind: "keyboard" });
    }
  };
  window.addEventListener("blur", reclaim);
  // The editor can take it again while it is on its way here, and then there is no second `blur`.
  window.setInterval(reclaim, RETRY_MS);
  const onKey = ({ key }: KeyboardEvent) => key.startsWith("Arrow") || (keyboard.isHeld = false);
  window.addEventListener("keydown", onKey, { capture: true });
  document.documentElement.addEventListener("mouseleave", releaseKeyboard);
  new MutationObserver(painter.redraw).observe(document.body, { attributeFilter: ["class", "data-vscode-theme-id"] });
  send({ kind: "ready" });
}
