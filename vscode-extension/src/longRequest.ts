// A request that may be slow: it tells how far it has come, and is dropped when it is no longer wanted.

import type { DebugSession } from "vscode";
import type { Stops } from "./stops.ts";

/** The adapter's id for a request's progress is the request's own. */
interface Heard {
  type: string;
  seq?: number;
  command?: string;
  event?: string;
  body?: object;
}

interface Follower {
  unwanted: AbortSignal;
  onProgress: (percentage: number) => void;
}

/** `send` must make the session's next request with that command. VS Code itself cancels no custom request. */
export async function follow<Reply>(
  stops: Stops,
  session: DebugSession,
  command: string,
  { unwanted, onProgress }: Follower,
  send: () => Promise<Reply>,
): Promise<Reply> {
  let requestId: number | undefined;
  const cancel = () => {
    if (unwanted.aborted && requestId !== undefined) {
      // It fails only if the session has ended, and the request with it.
      session.customRequest("cancel", { requestId }).then(undefined, () => undefined);
    }
  };
  const hear = ({ type, seq, command: name, event, body }: Heard) => {
    const { progressId, percentage } = (body ?? {}) as { progressId?: string; percentage?: number };
    if (type === "request" && name === command && requestId === undefined) {
      requestId = seq;
      cancel();
    } else if (event === "progressUpdate" && progressId === String(requestId) && !unwanted.aborted) {
      onProgress(percentage ?? 0);
    }
  };
  const listener = stops.onMessage((heard) => {
    if (heard.session === session) {
      hear(heard.message);
    }
  });
  unwanted.addEventListener("abort", cancel);
  try {
    return await send();
  } finally {
    listener.dispose();
    unwanted.removeEventListener("abort", cancel);
  }
}
