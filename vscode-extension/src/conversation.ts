// Follows one session's messages, to know whether it is stopped and which frames can be asked about.

export interface Message {
  type: "request" | "response" | "event";
  command?: string;
  event?: string;
  success?: boolean;
  arguments?: { frameId?: number };
  body?: { stackFrames?: { id: number }[]; category?: string; output?: string; reason?: string };
}

const RESUMING = ["continue", "next", "stepIn", "stepOut", "goto"];

export class Conversation {
  /** Grows whenever what was read may have changed. */
  version = 0;
  private isStopped = false;
  private readonly frames = new Set<number>();
  private likelyFrame: number | undefined;

  hear(message: Message): void {
    const name = message.type === "event" ? message.event : message.success === true ? message.command : undefined;
    if (message.type === "request" && message.command === "scopes") {
      // Before VS Code 1.90, this is the only sign of which frame is selected.
      this.likelyFrame = this.known(message.arguments?.frameId) ?? this.likelyFrame;
    } else if (name === "stopped" || name === "invalidated") {
      this.isStopped ||= name === "stopped";
      this.version += 1;
    } else if (name === "stackTrace" && this.isStopped) {
      const frames = message.body?.stackFrames ?? [];
      frames.forEach((frame) => this.frames.add(frame.id));
      this.likelyFrame ??= frames[0]?.id;
    } else if (name !== undefined && [...RESUMING, "continued", "terminated"].includes(name)) {
      this.isStopped = false;
      this.frames.clear();
      this.likelyFrame = undefined;
    }
  }

  /** The frame to draw. The editor's selection can be left over from an earlier stop. */
  frame(selected: number | undefined): number | undefined {
    return this.known(selected) ?? this.likelyFrame;
  }

  private known(frame: number | undefined): number | undefined {
    return frame !== undefined && this.frames.has(frame) ? frame : undefined;
  }
}
