// Findings in the Problems panel, each with "Debug this finding".

import * as vscode from "vscode";
import type { Finding, Place } from "../protocol.ts";

const TITLE = "Debug this finding";
const SEVERITY = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  note: vscode.DiagnosticSeverity.Information,
};

/** The findings of one log, or of one configuration's last run. */
export interface Origin {
  findings: Finding[];
  folder: vscode.WorkspaceFolder | undefined;
  /** What was launched, or else only how to read the log. */
  configuration: vscode.DebugConfiguration;
  log?: string | undefined;
}

function location({ path, line }: Place): vscode.Location {
  const row = Math.max(line - 1, 0);
  return new vscode.Location(vscode.Uri.file(path), new vscode.Range(row, 0, row, 1000));
}

/** One whose source is not on this machine is shown in its log. */
function placeOf(finding: Finding, { log }: Origin): Place | undefined {
  return finding.place ?? (log === undefined ? undefined : { path: log, line: finding.logLine });
}

export class Problems implements vscode.CodeActionProvider, vscode.Disposable {
  readonly origins = new Map<string, Origin>();
  private readonly collection = vscode.languages.createDiagnosticCollection("gpusan");
  private readonly commands = new WeakMap<vscode.Diagnostic, vscode.Command>();
  private shown = new Map<string, vscode.Diagnostic[]>();
  private readonly actions = vscode.languages.registerCodeActionsProvider({ scheme: "file" }, this, {
    providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
  });

  dispose(): void {
    this.collection.dispose();
    this.actions.dispose();
  }

  set(key: string, origin: Origin): void {
    this.origins.set(key, origin);
    this.publish();
  }

  clear(): void {
    this.origins.clear();
    this.publish();
  }

  provideCodeActions(document: vscode.TextDocument, range: vscode.Range): vscode.CodeAction[] {
    const here = (this.shown.get(document.uri.fsPath) ?? []).filter((own) => own.range.intersection(range));
    return here.map((diagnostic) => {
      const title = here.length > 1 ? `${TITLE}: ${diagnostic.message.slice(0, 80)}` : TITLE;
      const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
      return Object.assign(action, { diagnostics: [diagnostic], command: this.commands.get(diagnostic) });
    });
  }

  private publish(): void {
    this.shown = new Map();
    for (const [key, origin] of this.origins) {
      for (const finding of origin.findings) {
        const place = placeOf(finding, origin);
        if (place) {
          const inFile = this.shown.get(place.path) ?? [];
          inFile.push(this.diagnostic(key, origin, finding, place));
          this.shown.set(place.path, inFile);
        }
      }
    }
    this.collection.clear();
    this.collection.set([...this.shown].map(([path, all]) => [vscode.Uri.file(path), all]));
  }

  private diagnostic(key: string, { log }: Origin, finding: Finding, place: Place): vscode.Diagnostic {
    const message = finding.count > 1 ? `${finding.message} ${finding.count} times.` : finding.message;
    const diagnostic = new vscode.Diagnostic(location(place).range, message, SEVERITY[finding.severity]);
    const inLog =
      log !== undefined && finding.place
        ? [{ message: "in the log", place: { path: log, line: finding.logLine } }]
        : [];
    const command = { title: TITLE, command: "gpusan.debugFinding", arguments: [key, finding.number] };
    // VS Code decodes the query twice.
    const query = encodeURIComponent(JSON.stringify(command.arguments));
    diagnostic.source = finding.tool;
    diagnostic.code = { value: TITLE, target: vscode.Uri.from({ scheme: "command", path: command.command, query }) };
    diagnostic.relatedInformation = [...finding.related, ...inLog].map(
      (other) => new vscode.DiagnosticRelatedInformation(location(other.place), other.message),
    );
    this.commands.set(diagnostic, command);
    return diagnostic;
  }
}
