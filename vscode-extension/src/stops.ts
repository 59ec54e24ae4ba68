// The frame that everything is drawn for.

import * as vscode from "vscode";
import { Conversation, type Message, type Selection, type Stopped } from "./conversation.ts";
import { programKey } from "./programKey.ts";
import { DEBUG_TYPE, type Query, type Reply, requestName, type Requests } from "./protocol.ts";

/** A stop comes as a burst of messages. */
const SETTLE_MS = 40;

/** Since VS Code 1.90. Remote-SSH to a cluster with an old glibc needs 1.85. */
interface StackItems {
  activeStackItem?: { session: vscode.DebugSession } & Selection;
  onDidChangeActiveStackItem?: vscode.Event<unknown>;
}

/** One frame at one moment. A new one takes its place whenever a value may have changed. */
export class Stop {
  readonly session: vscode.DebugSession;
  /** The editor was sent here by a move of the focus, and not by the program. */
  readonly isFocusMove: boolean;
  /** Which recorded stop this is, after Step Back. */
  readonly recording: string | undefined;
  private readonly frameId: number;

  constructor(session: vscode.DebugSession, frameId: number, { reason, description, text }: Stopped = {}) {
    this.session = session;
    this.isFocusMove = reason === "focus";
    this.recording = description === "recording" ? text : undefined;
    this.frameId = frameId;
  }

  async ask<Name extends keyof Requests>(name: Name, query: Query<Name>): Promise<Reply<Name>> {
    return (await this.session.customRequest(requestName(name), { ...query, frameId: this.frameId })) as Reply<Name>;
  }

  /** Runs a console command. The adapter makes the editor redraw. */
  async command(line: string): Promise<void> {
    await this.evaluate(`:${line}`);
  }

  async evaluate(expression: string): Promise<void> {
    await this.session.customRequest("evaluate", { expression, context: "repl", frameId: this.frameId });
  }

  /** The adapter resumes every thread, whichever is named. */
  async resume(): Promise<void> {
    await this.session.customRequest("continue", { threadId: 1 });
  }
}

export class Stops implements vscode.Disposable {
  current: Stop | "running" | "none" = "none";
  /** The program that is being debugged, or else the last one. */
  program = "";
  private key = "none";
  private timer: NodeJS.Timeout | undefined;
  private readonly conversations = new Map<string, Conversation>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly heard = new vscode.EventEmitter<{ session: vscode.DebugSession; message: Message }>();
  private readonly listeners: vscode.Disposable;
  readonly onChange = this.changed.event;
  readonly onMessage = this.heard.event;

  constructor() {
    const update = () => {
      this.update();
    };
    const stackItems = (vscode.debug as StackItems).onDidChangeActiveStackItem?.(() => {
      this.followThread();
      update();
    });
    this.listeners = vscode.Disposable.from(
      vscode.debug.registerDebugAdapterTrackerFactory(DEBUG_TYPE, {
        createDebugAdapterTracker: (session) => this.track(session),
      }),
      vscode.debug.onDidChangeActiveDebugSession(update),
      vscode.debug.onDidTerminateDebugSession((session) => {
        this.conversations.delete(session.id);
        update();
      }),
      ...(stackItems ? [stackItems] : []),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listeners.dispose();
  }

  private track(session: vscode.DebugSession): vscode.DebugAdapterTracker {
    const conversation = new Conversation();
    this.conversations.set(session.id, conversation);
    const hear = (message: Message) => {
      conversation.hear(message);
      this.update();
      this.heard.fire({ session, message });
    };
    return { onWillReceiveMessage: hear, onDidSendMessage: hear };
  }

  /** VS Code steps a thread whose row is selected, but shows nothing of it until its stack is loaded. */
  private followThread(): void {
    const item = (vscode.debug as StackItems).activeStackItem;
    if (item && this.conversations.get(item.session.id)?.isBareThread(item)) {
      // A log's threads, and a recorded stop's, cannot be focused. The panels say so.
      item.session.customRequest("gpusan/focusThread", { threadId: item.threadId }).then(undefined, () => undefined);
    }
  }

  private update(): void {
    const session = vscode.debug.activeDebugSession;
    const conversation = session && this.conversations.get(session.id);
    const item = (vscode.debug as StackItems).activeStackItem;
    const frame = conversation?.frame(item?.session.id === session?.id ? item : undefined);
    const state = conversation ? "running" : "none";
    const key = conversation ? [session.id, frame, frame !== undefined && conversation.version].join() : state;
    if (key === this.key) {
      return;
    }
    this.key = key;
    this.program = conversation ? programKey(session.configuration) : this.program;
    clearTimeout(this.timer);
    if (session && frame !== undefined) {
      const settle = () => {
        if (conversation?.isLoadingStack) {
          this.timer?.refresh();
        } else {
          this.become(new Stop(session, frame, conversation?.stopped));
        }
      };
      this.timer = setTimeout(settle, SETTLE_MS);
    } else {
      this.become(state);
    }
  }

  private become(current: Stops["current"]): void {
    this.current = current;
    this.changed.fire();
  }
}
