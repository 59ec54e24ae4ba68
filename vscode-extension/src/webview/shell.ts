// What the panels share: a toolbar, the picture, a line of detail, and the conversation with the extension.

import type { FromPanel, NoticeAction, PanelName, Query, Reply, ToPanel } from "../protocol.ts";
import { element } from "./dom.ts";

const host = acquireVsCodeApi();

export const toolbar = element("div", { className: "toolbar" });
export const content = element("main");
export const detail = element("div", { className: "detail", role: "status" });
export const key = element("div", { className: "key" });
const notice = element("span", { role: "alert" });
const button = element("button", { className: "action", hidden: true });
const ACTIONS = { cancel: "Cancel", ready: "Read again" };

/** The query that was sent last, until the extension repeats it. What comes before that is about an older one. */
let unanswered: string | undefined;

export function send<Name extends PanelName>(message: FromPanel<Name>): void {
  unanswered = message.kind === "query" ? JSON.stringify(message.query) : unanswered;
  host.postMessage(message);
}

export function setState(state: "current" | "waiting" | "notice", text = "", action?: NoticeAction): void {
  document.body.dataset.state = state;
  content.ariaBusy = String(state === "waiting");
  notice.textContent = text;
  [button.hidden, button.textContent] = [!action, action ? ACTIONS[action] : ""];
  button.onclick = () => {
    send({ kind: action ?? "ready" });
  };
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
  document.body.append(
    toolbar,
    element("p", { className: "notice" }, notice, button),
    content,
    element("footer", {}, detail, key),
  );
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
    } else {
      setState(message.kind, message.text, message.action);
    }
  });
  const takeKeyboard = () => {
    if (document.hasFocus() && document.activeElement === document.body) {
      painter.keyboardTarget()?.focus({ preventScroll: true });
    }
  };
  window.addEventListener("focus", takeKeyboard);
  window.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && document.body.dataset.state === "waiting") {
      send({ kind: "cancel" });
    }
  });
  new MutationObserver(painter.redraw).observe(document.body, { attributeFilter: ["class", "data-vscode-theme-id"] });
  send({ kind: "ready" });
}
