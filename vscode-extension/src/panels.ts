// The extension's side of a panel: it asks the adapter while the panel is visible, and passes the answer on.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { reason, showError } from "./errors.ts";
import { follow } from "./longRequest.ts";
import { type FromPanel, type PanelName, type Query, requestName, type ToPanel } from "./protocol.ts";
import { Stop, type Stops } from "./stops.ts";

const NO_SESSION = "Nothing is being debugged. Press F5 in a kernel's source, or right-click a core dump to open it.";
const ONLY_PRESENT = "Variables has its values. This panel shows only the present, to which Continue returns.";
const PROGRAMS_REMEMBERED = 20;

export class Panel<Name extends PanelName> implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private asking: AbortController | undefined;
  /** What is to be shown has changed since the open request was made. */
  private isOutOfDate = false;
  /** The program that `query` was chosen for. */
  private program = "";

  private readonly name: Name;
  private readonly context: vscode.ExtensionContext;
  private readonly stops: Stops;
  /** Which of its views in the manifest is in use. */
  viewName: string;
  query: Query<Name>;

  constructor(
    name: Name,
    firstQuery: Query<Name>,
    context: vscode.ExtensionContext,
    stops: Stops,
    viewNames: readonly [string, ...string[]] = [name],
  ) {
    this.name = name;
    this.context = context;
    this.stops = stops;
    this.query = firstQuery;
    [this.viewName] = viewNames;
    context.subscriptions.push(
      ...viewNames.map((view) => vscode.window.registerWebviewViewProvider(`gpusan.${view}`, this)),
      stops.onChange(() => {
        if (this.program !== stops.program) {
          this.program = stops.program;
          this.query = new Map(this.remembered()).get(this.program) ?? firstQuery;
          this.load();
        }
        void this.refresh();
      }),
    );
  }

  get isVisible(): boolean {
    return this.view?.visible === true;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    const roots = ["dist", "media"].map((folder) => vscode.Uri.joinPath(this.context.extensionUri, folder));
    view.webview.options = { enableScripts: true, localResourceRoots: roots };
    this.load();
    view.webview.onDidReceiveMessage((message: FromPanel<Name>) => this.receive(message).catch(showError));
    view.onDidChangeVisibility(() => view.visible || this.asking?.abort());
    view.onDidDispose(() => {
      this.view = this.view === view ? undefined : this.view;
      this.asking?.abort();
    });
  }

  async show(options: { preserveFocus: boolean }): Promise<void> {
    await vscode.commands.executeCommand(`gpusan.${this.viewName}.focus`, options);
  }

  async setQuery(query: Query<Name>): Promise<void> {
    this.query = query;
    const others = this.remembered().filter(([program]) => program !== this.program);
    const all = [[this.program, query], ...others].slice(0, PROGRAMS_REMEMBERED);
    await Promise.all([this.context.workspaceState.update(`queries.${this.name}`, all), this.refresh()]);
  }

  /** Each program's last query, the latest first. */
  private remembered(): [string, Query<Name>][] {
    return this.context.workspaceState.get(`queries.${this.name}`, []);
  }

  private load(): void {
    if (this.view) {
      this.view.webview.html = this.page(this.view.webview);
    }
  }

  /** A hidden panel is unloaded, and says `ready` when it is shown again. */
  private async receive(message: FromPanel<Name>): Promise<void> {
    const stop = this.stops.current;
    if (message.kind === "ready") {
      await this.refresh();
    } else if (message.kind === "cancel") {
      this.asking?.abort();
    } else if (message.kind === "query") {
      await this.setQuery(message.query);
    } else if (stop instanceof Stop) {
      // The first word of a wave's name is the vendor's.
      await stop.command(message.kind === "lane" ? `lane ${message.lane}` : message.name.replace(/^\S+/, "wave"));
    }
  }

  /** One request is open at a time. If it is out of date, it is cancelled, and the next one follows its end. */
  private async refresh(): Promise<void> {
    const [stop, query] = [this.stops.current, this.query];
    this.isOutOfDate = true;
    this.asking?.abort();
    if (!this.isVisible) {
      return;
    }
    if (stop === "none") {
      this.post({ kind: "notice", text: NO_SESSION, query });
      return;
    }
    if (stop !== "running" && stop.recording !== undefined) {
      this.post({ kind: "notice", text: `${stop.recording}. ${ONLY_PRESENT}`, query });
      return;
    }
    this.post({ kind: "waiting", text: stop === "running" ? "Running…" : "Reading…", query });
    if (stop === "running" || this.asking) {
      return;
    }
    [this.asking, this.isOutOfDate] = [new AbortController(), false];
    await this.finish(await this.ask(stop, query, this.asking.signal));
  }

  private async finish(answer: ToPanel<Name>): Promise<void> {
    const isCancelled = this.asking?.signal.aborted;
    this.asking = undefined;
    if (this.isOutOfDate) {
      await this.refresh();
    } else {
      this.post(isCancelled ? { kind: "notice", text: "Cancelled.", action: "ready", query: answer.query } : answer);
    }
  }

  private ask(stop: Stop, query: Query<Name>, unwanted: AbortSignal): Promise<ToPanel<Name>> {
    const onProgress = (percentage: number) => {
      this.post({ kind: "waiting", text: `Reading… ${percentage}%`, action: "cancel", query });
    };
    const send = () => stop.ask(this.name, query);
    return follow(this.stops, stop.session, requestName(this.name), { unwanted, onProgress }, send).then(
      (picture) => ({ kind: "picture", picture, query }),
      (error: unknown) => ({ kind: "notice", text: reason(error), query }),
    );
  }

  private post(message: ToPanel<Name>): void {
    void this.view?.webview.postMessage(message);
  }

  /** It holds nothing from the program: the script puts that in as text. */
  private page(webview: vscode.Webview): string {
    const nonce = randomUUID();
    const uri = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.context.extensionUri, path)).toString();
    const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'`;
    return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="stylesheet" href="${uri("media/panel.css")}">
<link rel="stylesheet" href="${uri(`media/${this.name}.css`)}">
</head>
<body data-panel="${this.name}"><script nonce="${nonce}" src="${uri(`dist/webview/${this.name}.js`)}"></script></body>
</html>`;
  }
}
