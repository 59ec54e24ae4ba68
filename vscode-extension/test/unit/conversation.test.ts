import assert from "node:assert/strict";
import { test } from "node:test";
import { Conversation, type Message } from "../../src/conversation.ts";
import { findingsAt } from "../../src/findings/match.ts";
import type { Finding } from "../../src/protocol.ts";

const event = (event: string): Message => ({ type: "event", event });
const response = (command: string, success = true): Message => ({ type: "response", command, success });
const stack = (...ids: number[]): Message => ({
  ...response("stackTrace"),
  body: { stackFrames: ids.map((id) => ({ id })) },
});

function after(...messages: Message[]): Conversation {
  const conversation = new Conversation();
  for (const message of messages) {
    conversation.hear(message);
  }
  return conversation;
}

test("a frame of an earlier stop is never drawn", () => {
  const first = [event("stopped"), stack(1, 2)];
  assert.equal(after(...first).frame({ frameId: 2 }), 2);
  assert.equal(after(...first, response("next")).frame({ frameId: 2 }), undefined);
  assert.equal(after(...first, event("continued"), stack(1, 2)).frame({ frameId: 2 }), undefined);
  assert.equal(after(...first, response("next"), event("stopped"), stack(3, 4)).frame({ frameId: 2 }), 3);
});

test("a step that is refused leaves the stop as it was", () => {
  assert.equal(after(event("stopped"), stack(1), response("next", false)).frame(), 1);
});

test("an editor that does not tell its selection shows it by asking for scopes", () => {
  const scopes: Message = { type: "request", command: "scopes", arguments: { frameId: 2 } };
  assert.equal(after(event("stopped"), stack(1, 2), scopes).frame(), 2);
});

test("a thread's row stands for its top frame, and one that has no frames yet is noticed", () => {
  const top = (seq: number, threadId: number, id: number): Message[] => [
    { type: "request", command: "stackTrace", seq, arguments: { threadId } },
    { ...stack(id), request_seq: seq },
  ];
  const first = [{ ...event("stopped"), body: { threadId: 1 } }, ...top(1, 1, 10)];
  assert.deepEqual(
    [1, 2].map((threadId) => after(...first).isBareThread({ threadId })),
    [false, true],
  );
  assert.equal(after(...first, ...top(2, 2, 20)).frame({ threadId: 2 }), 20);
  assert.equal(after(...first, ...top(2, 2, 20).slice(0, 1)).isLoadingStack, true);
  assert.equal(after(...first).isLoadingStack, false);
});

test("a changed value makes a new version of the same frame", () => {
  const first = [event("stopped"), stack(1)];
  assert.notEqual(after(...first, event("invalidated")).version, after(...first).version);
});

test("a stop is matched to its finding by its words, and then by its place", () => {
  const place = (line: number) => ({ path: "/k.cu", line });
  const finding = (message: string, line: number) => ({ message, kind: "overflow", place: place(line) }) as Finding;
  const all = [finding("Read by 1.", 5), finding("Read by 2.", 5), finding("Read by 2.", 9)];
  const at = (message: string, line: number) =>
    findingsAt({ kind: "overflow", message, place: place(line) }, all).map((found) => all.indexOf(found));
  assert.deepEqual(at("Read by 2. Stopped before it.", 5), [1]);
  assert.deepEqual(at("Read by 1. Stopped at the function's start.", 2), [0]);
  assert.deepEqual(at("Read at another address.", 9), [2]);
  assert.deepEqual(at("Read at another address.", 7), []);
});
