// The wave and lane in focus: in the status bar, and the commands that change them.

import * as vscode from "vscode";
import { command } from "./errors.ts";
import { type FocusChoice, laneChoices, typedChoice, waveWord } from "./focusChoices.ts";
import type { Focus, Reply } from "./protocol.ts";
import { Stop, type Stops } from "./stops.ts";

export class FocusBar implements vscode.Disposable {
  private shown: { stop: Stop; focus: Focus } | undefined;
  private reading: Promise<void> | undefined;
  private readonly item = vscode.window.createStatusBarItem("gpusan.focus", vscode.StatusBarAlignment.Left, 20);
  private readonly read = new vscode.EventEmitter<{ stop: Stop } & Reply<"focus">>();
  private readonly listeners: vscode.Disposable;
  readonly onRead = this.read.event;

  constructor(stops: Stops) {
    this.item.name = "GPU Focus";
    this.item.command = "gpusan.changeFocus";
    this.listeners = vscode.Disposable.from(
      this.item,
      stops.onChange(() => (this.reading = this.update(stops))),
      command("changeFocus", () => this.choose()),
      command("nextLane", () => this.move(1)),
      command("previousLane", () => this.move(-1)),
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async update(stops: Stops): Promise<void> {
    const stop = stops.current;
    this.shown = undefined;
    if (!(stop instanceof Stop)) {
      this.item.hide();
      return;
    }
    // The panels say why there is no answer.
    const reply: Reply<"focus"> = await stop.ask("focus", {}).catch(() => ({}));
    if (stop !== stops.current) {
      return;
    }
    const { focus } = reply;
    if (focus) {
      const lane = focus.lanes.find((lane) => lane.index === focus.lane);
      const rank = reply.rank === undefined ? "" : ` rank ${reply.rank}`;
      const text = `${focus.wave}${rank} lane ${focus.lane}${lane?.state === "inactive" ? " (inactive)" : ""}`;
      this.shown = { stop, focus };
      this.item.text = `$(circuit-board) ${text}`;
      this.item.tooltip = `${lane?.item ? `Item ${lane.item}. ` : ""}Click to change the focus.`;
      this.item.accessibilityInformation = { label: `GPU focus: ${text}`, role: "button" };
      this.item.show();
    } else {
      this.item.hide();
    }
    this.read.fire({ stop, ...reply });
  }

  /** A click or a key can come while the last move is still being read. */
  private async inWave(): Promise<{ stop: Stop; focus: Focus }> {
    for (let awaited; awaited !== this.reading;) {
      awaited = this.reading;
      await awaited;
    }
    if (!this.shown) {
      throw new Error("No warp (wavefront) is in focus. Stop in a kernel, or select one in Call Stack.");
    }
    return this.shown;
  }

  private async move(by: number): Promise<void> {
    const { stop, focus } = await this.inWave();
    const at = focus.lanes.findIndex((lane) => lane.index === focus.lane);
    await stop.command(`lane ${focus.lanes.at((at + by) % focus.lanes.length)?.index ?? focus.lane}`);
  }

  private async choose(): Promise<void> {
    const { stop, focus } = await this.inWave();
    const lanes = laneChoices(focus);
    const picker = vscode.window.createQuickPick<FocusChoice>();
    picker.title = `Focus: ${focus.wave} lane ${focus.lane}`;
    const examples = `“lane 5”, “item 161” or “${waveWord(focus)} (2,0,0)/1”`;
    picker.placeholder = `Choose a lane, or type ${examples}`;
    picker.items = lanes;
    picker.activeItems = lanes.filter((choice) => choice.label === `lane ${focus.lane}`);
    picker.onDidChangeValue((typed) => {
      const choice = typedChoice(focus, typed);
      picker.items = choice ? [choice] : lanes;
    });
    const isAccepted = await new Promise<boolean>((resolve) => {
      picker.onDidAccept(resolve.bind(undefined, true));
      picker.onDidHide(resolve.bind(undefined, false));
      picker.show();
    });
    // Enter can come before the list has followed the text.
    const [typed, chosen] = [picker.value, typedChoice(focus, picker.value) ?? picker.selectedItems[0]];
    picker.dispose();
    if (isAccepted && !chosen) {
      throw new Error(`“${typed}” names no place. Type ${examples}.`);
    }
    if (isAccepted && chosen) {
      await stop.command(chosen.label);
    }
  }
}
