// The extension's side of a panel: it asks the adapter while the panel is visible, and passes the answer on.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { reason, showError } from "./errors.ts";
import type { FromPanel, PanelName, Query, ToPanel } from "./protocol.ts";
import { Stop, type Stops } from "./stops.ts";

const NO_SESSION = "Nothing is being debugged with gpusan-dap.";

export class Panel<Name extends PanelName> implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private isAsking = false;

  private readonly name: Name;
  private readonly context: vscode.ExtensionContext;
  private readonly stops: Stops;
  query: Query<Name>;

  constructor(name: Name, query: Query<Name>, context: vscode.ExtensionContext, stops: Stops) {
    this.name = name;
    this.context = context;
    this.stops = stops;
    this.query = context.workspaceState.get(name, query);
    context.subscriptions.push(
      vscode.window.registerWebviewViewProvider(`gpusan.${name}`, this),
      stops.onChange(() => void this.refresh()),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    const roots = ["dist", "media"].map((folder) => vscode.Uri.joinPath(this.context.extensionUri, folder));
    view.webview.options = { enableScripts: true, localResourceRoots: roots };
    view.webview.html = this.page(view.webview);
    view.webview.onDidReceiveMessage((message: FromPanel<Name>) => this.receive(message).catch(showError));
    view.onDidDispose(() => {
      this.view = this.view === view ? undefined : this.view;
    });
  }

  async show(options: { preserveFocus: boolean }): Promise<void> {
    await vscode.commands.executeCommand(`gpusan.${this.name}.focus`, options);
  }

  async setQuery(query: Query<Name>): Promise<void> {
    this.query = query;
    await Promise.all([this.context.workspaceState.update(this.name, query), this.refresh()]);
  }

  /** A hidden panel is unloaded, and says `ready` when it is shown again. */
  private async receive(message: FromPanel<Name>): Promise<void> {
    const stop = this.stops.current;
    if (message.kind === "ready") {
      await this.refresh();
    } else if (message.kind === "query") {
      await this.setQuery(message.query);
    } else if (message.kind === "keyboard") {
      if (this.view?.visible === true) {
        await this.show({ preserveFocus: false });
      }
    } else if (stop instanceof Stop) {
      // The first word of a wave's name is the vendor's.
      await stop.command(message.kind === "lane" ? `lane ${message.lane}` : message.name.replace(/^\S+/, "wave"));
    }
  }

  private async refresh(): Promise<void> {
    const [stop, query] = [this.stops.current, this.query];
    if (this.view?.visible !== true) {
      return;
    }
    if (stop === "none") {
      this.post({ kind: "notice", text: NO_SESSION, query });
      return;
    }
    this.post({ kind: "waiting", text: stop === "running" ? "Running…" : "Reading…", query });
    if (stop === "running" || this.isAsking) {
      return;
    }
    this.isAsking = true;
    const message = await stop.ask(this.name, query).then(
      (picture): ToPanel<Name> => ({ kind: "picture", picture, query }),
      (error: unknown): ToPanel<Name> => ({ kind: "notice", text: reason(error), query }),
    );
    this.isAsking = false;
    if (stop !== this.stops.current || query !== this.query) {
      await this.refresh();
      return;
    }
    this.post(message);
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
