// From a finding in Problems to a stop at that very finding.

import { basename } from "node:path";
import * as vscode from "vscode";
import { showError } from "../errors.ts";
import type { FocusBar } from "../focus.ts";
import { findPrograms } from "../launch/elf.ts";
import { programChoices } from "../launch/programs.ts";
import { folderPath, start } from "../launch/provider.ts";
import { openSessions, stopAll } from "../launch/sessions.ts";
import { DEBUG_TYPE, type Finding } from "../protocol.ts";
import type { Stops } from "../stops.ts";
import { findingsAt } from "./match.ts";
import type { Origin } from "./problems.ts";

/** Marks the session that is on its way to a finding. The adapter ignores keys that begin so. */
export const TAG = "__gpusanQuest";

type Way = vscode.QuickPickItem & { begin: (tag: object) => Promise<unknown> };

/** How a log's finding can be reached: by a configuration, by a program, or in the log alone. */
async function ways({ folder, configuration, log }: Origin): Promise<Way[]> {
  const root = folderPath(folder);
  const saved = vscode.workspace.getConfiguration("launch", folder).get<vscode.DebugConfiguration[]>("configurations");
  const runnable = (saved ?? []).filter(
    (own) => own.type === DEBUG_TYPE && own.request === "launch" && own.program && !own.coreDumpPath,
  );
  return [
    ...runnable.map((own) => ({
      label: `$(debug-alt) ${own.name}`,
      description: "run this configuration to the finding",
      begin: async (tag: object) => vscode.debug.startDebugging(folder, { ...own, sanitizerReport: log, ...tag }),
    })),
    {
      label: "$(output) Read the log",
      description: "its stacks and facts, with no program and no GPU",
      begin: (tag) => start(folder, { ...configuration, ...tag }),
    },
    ...programChoices(root, await findPrograms(root)).map((choice) => ({
      ...choice,
      description: "run it to the finding, with no arguments",
      begin: async (tag: object) => {
        const program = await choice.program();
        return program && start(folder, { ...configuration, name: basename(program), program, ...tag });
      },
    })),
  ];
}

export class FindingQuests implements vscode.Disposable {
  private quest: { id: number; finding: Finding; all: Finding[] } | undefined;
  private lastId = 0;
  private readonly listeners: vscode.Disposable;

  constructor(stops: Stops, focusBar: FocusBar) {
    const questOf = ({ configuration }: vscode.DebugSession) =>
      configuration[TAG] === this.quest?.id ? this.quest : undefined;
    this.listeners = vscode.Disposable.from(
      // A log alone has a thread for each finding, and a step goes to the next.
      stops.onMessage(({ session, message }) => {
        const quest = questOf(session);
        if (quest && message.event === "stopped" && !session.configuration.program) {
          this.quest = undefined;
          if (quest.finding.number > 1) {
            session.customRequest("next", { threadId: quest.finding.number - 1 }).then(undefined, showError);
          }
        }
      }),
      // A program stops at every finding on the way.
      focusBar.onRead(({ stop, finding }) => {
        const quest = questOf(stop.session);
        if (quest && finding) {
          const reached = findingsAt(finding, quest.all);
          if (reached.length === 0 || reached.includes(quest.finding)) {
            this.quest = undefined;
          } else {
            stop.resume().catch(showError);
          }
        }
      }),
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  async debug(origin: Origin | undefined, number: number): Promise<void> {
    const finding = origin?.findings.find((finding) => finding.number === number);
    if (!origin || !finding) {
      throw new Error("That finding is from an earlier run.");
    }
    const again: Pick<Way, "begin"> = {
      begin: (tag) => start(origin.folder, { ...origin.configuration, noDebug: false, ...tag }),
    };
    const way =
      origin.log === undefined || origin.configuration.program
        ? again
        : await vscode.window.showQuickPick(ways(origin), { title: `Debug finding ${number}: ${finding.title}` });
    if (way) {
      // It would hold the GPU.
      await stopAll(
        openSessions().filter(({ name, configuration }) => name === origin.configuration.name || TAG in configuration),
      );
      this.lastId += 1;
      this.quest = { id: this.lastId, finding, all: origin.findings };
      await way.begin({ [TAG]: this.lastId });
    }
  }
}
