// Follows one session's messages, to know whether it is stopped and which frames can be asked about.

/** The body of a `stopped` event. */
export interface Stopped {
  reason?: string;
  threadId?: number;
  description?: string;
  text?: string;
}

export interface Message {
  type: "request" | "response" | "event";
  command?: string;
  event?: string;
  success?: boolean;
  seq?: number;
  request_seq?: number;
  arguments?: { frameId?: number; threadId?: number; startFrame?: number };
  body?: { stackFrames?: { id: number }[]; category?: string; output?: string } & Stopped;
}

/** A row of Call Stack. A thread's has no frame if none is loaded, or none has a source. */
export interface Selection {
  threadId?: number;
  frameId?: number;
}

const RESUMING = ["continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue", "goto"];

export class Conversation {
  /** Grows whenever what was read may have changed. */
  version = 0;
  /** The last one, until the program goes on. */
  stopped: Stopped | undefined;
  private readonly frames = new Set<number>();
  /** The thread of each open request for the top of a stack. */
  private readonly askedTops = new Map<number | undefined, number | undefined>();
  private readonly openStacks = new Set<number | undefined>();
  private readonly tops = new Map<number | undefined, number>();
  private likelyFrame: number | undefined;

  hear(message: Message): void {
    const name = message.type === "event" ? message.event : message.success === true ? message.command : undefined;
    this.openStacks.delete(message.type === "response" ? message.request_seq : undefined);
    if (message.type === "request") {
      this.hearRequest(message);
    } else if (name === "stopped" || name === "invalidated") {
      this.stopped = name === "stopped" ? (message.body ?? {}) : this.stopped;
      this.version += 1;
    } else if (name === "stackTrace" && this.stopped) {
      const frames = message.body?.stackFrames ?? [];
      frames.forEach((frame) => this.frames.add(frame.id));
      this.likelyFrame ??= frames[0]?.id;
      if (frames[0] && this.askedTops.has(message.request_seq)) {
        this.tops.set(this.askedTops.get(message.request_seq), frames[0].id);
      }
    } else if (name !== undefined && [...RESUMING, "continued", "terminated"].includes(name)) {
      [this.stopped, this.likelyFrame] = [undefined, undefined];
      [this.frames, this.askedTops, this.tops].forEach((all) => {
        all.clear();
      });
    }
  }

  /** VS Code selects a stack's top frame until the rest has come, and then perhaps another. */
  get isLoadingStack(): boolean {
    return this.openStacks.size > 0;
  }

  /** The frame to draw. The editor's selection can be left over from an earlier stop. */
  frame({ threadId, frameId }: Selection = {}): number | undefined {
    const ofThread = frameId === undefined ? this.tops.get(threadId) : undefined;
    return this.known(frameId) ?? ofThread ?? this.likelyFrame;
  }

  /** Whether the user has selected another thread than the one that stopped, and the editor no frame of it. */
  isBareThread({ threadId, frameId }: Selection): boolean {
    const isShown = this.tops.has(this.stopped?.threadId);
    return isShown && frameId === undefined && threadId !== this.stopped?.threadId;
  }

  private hearRequest({ command, seq, arguments: given }: Message): void {
    if (command === "scopes") {
      // Before VS Code 1.90, this is the only sign of which frame is selected.
      this.likelyFrame = this.known(given?.frameId) ?? this.likelyFrame;
    } else if (command === "stackTrace") {
      this.openStacks.add(seq);
      if (!given?.startFrame) {
        this.askedTops.set(seq, given?.threadId);
      }
    }
  }

  private known(frame: number | undefined): number | undefined {
    return frame !== undefined && this.frames.has(frame) ? frame : undefined;
  }
}
