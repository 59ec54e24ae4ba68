// Gathers findings for Problems: from logs, from a session's output, and from its stops.

import * as vscode from "vscode";
import { askOnce } from "../adapter.ts";
import type { FocusBar } from "../focus.ts";
import { folderPath } from "../launch/provider.ts";
import type { Finding, Report, StopFinding } from "../protocol.ts";
import type { Stops } from "../stops.ts";
import { TAG } from "./debug.ts";
import { findingsAt } from "./match.ts";
import type { Origin, Problems } from "./problems.ts";

/** A sanitizer's report comes at the end, so the end of the output is kept. */
const MAX_OUTPUT = 8 << 20;

interface Run {
  output: string;
  isUnread: boolean;
  printed: Finding[];
  /** Where the program has a terminal, its reports are known only from these. */
  stops: StopFinding[];
  /** Keeps the readings in order. */
  reading: Promise<void>;
}

export class Collector implements vscode.Disposable {
  private readonly runs = new Map<string, Run>();
  private readonly listeners: vscode.Disposable;
  private readonly problems: Problems;
  private readonly adapter: () => string;

  constructor(problems: Problems, adapter: () => string, stops: Stops, focusBar: FocusBar) {
    this.problems = problems;
    this.adapter = adapter;
    this.listeners = vscode.Disposable.from(
      stops.onMessage(({ session, message: { type, command, event, body } }) => {
        if (type === "request" && (command === "initialize" || command === "restart")) {
          this.begin(session);
        }
        const run = this.runs.get(session.id);
        if (run && event === "output" && (body?.category === "stdout" || body?.category === "stderr")) {
          run.output += body.output ?? "";
          run.output = run.output.length > 2 * MAX_OUTPUT ? run.output.slice(-MAX_OUTPUT) : run.output;
          run.isUnread = true;
        } else if (event === "stopped" && body?.reason === "exception") {
          this.update(session);
        }
      }),
      focusBar.onRead(({ stop, finding }) => {
        const run = this.runs.get(stop.session.id);
        if (finding && run && !run.stops.some((known) => known.message === finding.message)) {
          run.stops.push(finding);
          this.update(stop.session);
        }
      }),
      vscode.debug.onDidTerminateDebugSession((session) => {
        this.update(session);
        this.runs.delete(session.id);
      }),
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** Shows the findings of the configuration's `sanitizerReport`. */
  async readLog(folder: Origin["folder"], configuration: vscode.DebugConfiguration): Promise<Report> {
    const report = await this.ask(folder, { configuration });
    this.problems.set(`log ${report.log ?? ""}`, { ...report, folder, configuration });
    return report;
  }

  private ask(folder: Origin["folder"], values: object): Promise<Report> {
    return askOnce(this.adapter(), folderPath(folder), "gpusan/findings", values);
  }

  private begin(session: vscode.DebugSession): void {
    if (session.configuration.sanitizerReport && TAG in session.configuration) {
      // Its findings are shown already, and the program that was tried for one of them may be the wrong one.
      return;
    }
    if (session.configuration.sanitizerReport) {
      // The launch says what is wrong with the log.
      this.readLog(session.workspaceFolder, session.configuration).catch(() => undefined);
    } else {
      const run = { output: "", isUnread: false, printed: [], stops: [], reading: Promise.resolve() };
      this.runs.set(session.id, run);
      this.publish(session, run);
    }
  }

  private update(session: vscode.DebugSession): void {
    const run = this.runs.get(session.id);
    if (!run) {
      return;
    }
    run.reading = run.reading.then(async () => {
      if (run.isUnread) {
        run.isUnread = false;
        const values = { configuration: session.configuration, output: Buffer.from(run.output).toString() };
        run.printed = await this.ask(session.workspaceFolder, values).then(
          (report) => report.findings,
          () => run.printed,
        );
      }
      this.publish(session, run);
    });
  }

  private publish({ name, configuration, workspaceFolder: folder }: vscode.DebugSession, run: Run): void {
    const unprinted = run.stops.filter((stop) => findingsAt(stop, run.printed).length === 0);
    const fromStops = unprinted.map((stop, at): Finding => ({
      ...stop,
      number: run.printed.length + at + 1,
      tool: "sanitizer",
      title: stop.kind,
      severity: "error",
      count: 1,
      logLine: 0,
      related: [],
    }));
    const findings = [...run.printed, ...fromStops];
    this.problems.set(`run ${folder?.name ?? ""}/${name}`, { findings, folder, configuration });
  }
}
