import { basename } from "node:path";
import * as vscode from "vscode";
import { findAdapter } from "./adapter.ts";
import { type Clicked, expressionOfRow } from "./clicked.ts";
import { offerHex } from "./display.ts";
import { command, showError, showInformation } from "./errors.ts";
import { Collector } from "./findings/collector.ts";
import { FindingQuests } from "./findings/debug.ts";
import { Problems } from "./findings/problems.ts";
import { FocusBar } from "./focus.ts";
import { heatMapCommands } from "./heatMap/commands.ts";
import { convertWorkspace } from "./launch/convertWorkspace.ts";
import { pickProgram } from "./launch/programs.ts";
import { folderPath, launch, offer, open, openDump, resolver } from "./launch/provider.ts";
import { openSample } from "./launch/sample.ts";
import { trackSessions } from "./launch/sessions.ts";
import { MEMORY_VIEWS, titleByVendor } from "./memoryViews.ts";
import { Panel } from "./panels.ts";
import { DEBUG_TYPE } from "./protocol.ts";
import { markRecording } from "./recording.ts";
import { offerToIgnoreSignals } from "./signals.ts";
import { markSource } from "./sourceMarks.ts";
import { Stops } from "./stops.ts";

export function activate(context: vscode.ExtensionContext): void {
  const adapter = () => {
    const setting = vscode.workspace.getConfiguration("gpusan").get("adapterPath", "");
    return findAdapter(context.extensionPath, setting, process.env.PATH ?? "");
  };
  const stops = new Stops();
  const focusBar = new FocusBar(stops);
  context.subscriptions.push(
    stops,
    focusBar,
    markSource(stops, focusBar),
    markRecording(stops),
    offerHex(stops),
    offerToIgnoreSignals(stops, focusBar),
  );
  addLaunching(context, adapter);
  addPanels(context, stops, focusBar);
  addFindings(context, adapter, stops, focusBar);
}

function addLaunching(context: vscode.ExtensionContext, adapter: () => string): void {
  const { Initial, Dynamic } = vscode.DebugConfigurationProviderTriggerKind;
  context.subscriptions.push(
    trackSessions(),
    vscode.debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, {
      createDebugAdapterDescriptor: ({ workspaceFolder }) =>
        new vscode.DebugAdapterExecutable(adapter(), ["--stdio"], { cwd: folderPath(workspaceFolder) }),
    }),
    vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, resolver, Initial),
    vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, { provideDebugConfigurations: offer }, Dynamic),
    command("pickProgram", () => pickProgram(folderPath(undefined), "Program to debug", true)),
    command("convertConfigurations", convertWorkspace),
    command("openDump", withFile("Core dump", openDump)),
    command("openSample", () => openSample(context)),
  );
}

function addPanels(context: vscode.ExtensionContext, stops: Stops, focusBar: FocusBar): void {
  const lanes = new Panel("lanes", { watches: [], locals: true }, context, stops);
  const memory = new Panel("memory", {}, context, stops, MEMORY_VIEWS);
  new Panel("dispatch", {}, context, stops);
  let hasRevealed = false;
  context.subscriptions.push(
    stops.onChange(() => vscode.commands.executeCommand("setContext", "gpusan.hasDebugged", true)),
    focusBar.onRead(({ stop, focus }) => {
      // After a console command it would cover the console.
      if (
        focus &&
        !stop.isFocusMove &&
        !hasRevealed &&
        vscode.workspace.getConfiguration("gpusan").get<boolean>("revealLanes")
      ) {
        hasRevealed = true;
        lanes.show({ preserveFocus: true }).catch(showError);
      }
    }),
    command("watchInLanes", async (clicked?: Clicked) => {
      const watch = await expression(clicked);
      if (watch) {
        await lanes.setQuery({ ...lanes.query, watches: [...new Set([...lanes.query.watches, watch])] });
        await lanes.show({ preserveFocus: true });
      }
    }),
    heatMapCommands(memory, stops, expression),
    titleByVendor(memory, focusBar),
  );
}

function addFindings(context: vscode.ExtensionContext, adapter: () => string, stops: Stops, focusBar: FocusBar): void {
  const problems = new Problems();
  const collector = new Collector(problems, adapter, stops, focusBar);
  const quests = new FindingQuests(stops, focusBar);
  const read = async (log: vscode.Uri) => {
    const [folder, name] = [vscode.workspace.getWorkspaceFolder(log), basename(log.fsPath)];
    const configuration = launch(name, { sanitizerReport: log.fsPath, cwd: folderPath(folder) });
    const { findings, remarks } = await collector.readLog(folder, configuration);
    if (findings.length === 0) {
      showInformation([`${name} has no findings.`, ...remarks].join(" "));
    }
    return findings.length > 0 ? { folder, configuration } : undefined;
  };
  const openLog = async (log: vscode.Uri) => {
    const found = await read(log);
    return found && open(found.folder, found.configuration);
  };
  const showFindings = async (log: vscode.Uri) =>
    (await read(log)) && vscode.commands.executeCommand("workbench.panel.markers.view.focus");
  context.subscriptions.push(
    problems,
    collector,
    quests,
    command("openLog", withFile("Sanitizer log", openLog)),
    command("showFindings", withFile("Sanitizer log", showFindings)),
    command("debugFinding", (key: string, number: number) => quests.debug(problems.origins.get(key), number)),
    command("clearFindings", () => {
      problems.clear();
    }),
  );
}

/** A context menu names the file, and the command palette asks for it. */
function withFile(title: string, run: (file: vscode.Uri) => Promise<unknown>) {
  return async (clicked: unknown) => {
    const file = clicked instanceof vscode.Uri ? clicked : (await vscode.window.showOpenDialog({ title }))?.[0];
    return file && run(file);
  };
}

/** The row that was clicked, the editor's selection or word, or else what the user types. */
async function expression(clicked: Clicked | undefined): Promise<string | undefined> {
  if (clicked?.variable) {
    return expressionOfRow(clicked.variable, clicked.container);
  }
  const editor = vscode.window.activeTextEditor;
  const range = editor?.selection.isEmpty
    ? editor.document.getWordRangeAtPosition(editor.selection.active)
    : editor?.selection;
  const value = (range && editor?.document.getText(range).trim()) ?? "";
  return clicked && value ? value : (await vscode.window.showInputBox({ title: "Expression", value }))?.trim();
}
