//! The rules that every message from the adapter must keep.

use crate::schema::Schema;
use serde_json::Value;
use std::collections::HashSet;

/// How the adapter's own requests and events begin. Any other name must be in the protocol.
const CUSTOM_PREFIX: &str = "gpusan";

/// Checks the messages of one session, in the order in which they came.
pub struct Checker {
    schema: &'static Schema,
    last_seq: i64,
    answered: HashSet<i64>,
}

impl Checker {
    /// Panics if the schema is not installed.
    pub fn for_new_session() -> Self {
        Self { schema: Schema::get(), last_seq: 0, answered: HashSet::new() }
    }

    /// Says what is wrong with the next message.
    pub fn check(&mut self, message: &Value) -> Result<(), String> {
        self.check_shape(message)?;
        let seq = integer(message, "seq")?;
        if seq <= self.last_seq {
            return Err(format!("seq {seq} follows seq {}", self.last_seq));
        }
        self.last_seq = seq;
        if message["type"] == "response" && !self.answered.insert(integer(message, "request_seq")?) {
            return Err(format!("request {} is answered twice", message["request_seq"]));
        }
        if message["success"] == false {
            text(message, "/message")?;
            text(message, "/body/error/format")?;
        }
        Ok(())
    }

    fn check_shape(&self, message: &Value) -> Result<(), String> {
        let (kind, name) = match text(message, "/type")? {
            "event" => ("Event", text(message, "/event")?),
            "request" => ("Request", text(message, "/command")?),
            "response" => ("Response", text(message, "/command")?),
            other => return Err(format!("`{other}` is not a type of message")),
        };
        if message.get("body").is_some_and(Value::is_null) {
            return Err("the body is null".into());
        }
        if message["success"] == false {
            return self.schema.validate(message, "ErrorResponse");
        }
        if name.starts_with(CUSTOM_PREFIX) {
            let mut envelope = message.as_object().cloned().unwrap_or_default();
            envelope.remove("body");
            return self.schema.validate(&envelope.into(), kind);
        }
        let mut letters = name.chars();
        let definition: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        let definition = definition + kind;
        if !self.schema.defines(&definition) {
            return Err(format!("the protocol has no {definition}, and custom names begin with `{CUSTOM_PREFIX}`"));
        }
        self.schema.validate(message, &definition)
    }
}

fn text<'a>(message: &'a Value, pointer: &str) -> Result<&'a str, String> {
    let text = message.pointer(pointer).and_then(Value::as_str);
    text.filter(|text| !text.is_empty()).ok_or_else(|| format!("no text at {pointer}"))
}

fn integer(message: &Value, key: &str) -> Result<i64, String> {
    message[key].as_i64().ok_or_else(|| format!("{key} is not an integer"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn response(command: &str, body: Value) -> Value {
        json!({"seq": 1, "type": "response", "request_seq": 1, "success": true, "command": command, "body": body})
    }

    fn event(name: &str, body: Value) -> Value {
        json!({"seq": 1, "type": "event", "event": name, "body": body})
    }

    fn stack_with(source: Value) -> Value {
        let frame = json!({"id": 1, "name": "main", "line": 7, "column": 1, "source": source});
        response("stackTrace", json!({"stackFrames": [frame]}))
    }

    fn failure() -> Value {
        let mut failure = response("noSuchCommand", json!({"error": {"id": 1, "format": "no"}}));
        failure["success"] = false.into();
        failure["message"] = "no".into();
        failure
    }

    fn without(key: &str, mut message: Value) -> Value {
        message.as_object_mut().unwrap().remove(key);
        message
    }

    #[track_caller]
    fn assert_refused(message: Value, complaint: &str) {
        let error = Checker::for_new_session().check(&message).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }

    #[test]
    fn correct_messages_pass() {
        let terminal = json!({"cwd": "/", "args": ["sh"], "env": {"ANY_NAME": null}});
        for message in [
            stack_with(json!({"path": "/a.c", "sourceReference": 0, "adapterData": {"any_key": 1}})),
            response("initialize", json!({"supportsANSIStyling": true})),
            response("gpusan/picture", json!({"any_key": 1})),
            without("body", response("next", Value::Null)),
            event("stopped", json!({"reason": "step", "threadId": 1})),
            json!({"seq": 1, "type": "request", "command": "runInTerminal", "arguments": terminal}),
            failure(),
        ] {
            assert_eq!(Checker::for_new_session().check(&message), Ok(()), "{message}");
        }
    }

    #[test]
    fn undeclared_keys_are_refused_at_any_depth() {
        assert_refused(stack_with(json!({"source_reference": 1})), "stackFrames[].source.source_reference");
        assert_refused(event("stopped", json!({"reason": "step", "thread_id": 1})), "body.thread_id");
        assert_refused(response("next", json!({"line": 3})), "NextResponse.body.line");
        let mut message = event("gpusan/picture", json!({}));
        message["error"] = Value::Null;
        assert_refused(message, "Event.error");
    }

    #[test]
    fn nulls_and_wrong_types_are_refused() {
        assert_refused(stack_with(Value::Null), "got null");
        assert_refused(response("next", Value::Null), "the body is null");
        assert_refused(event("stopped", json!({"reason": "step", "threadId": "1"})), "want integer");
        assert_refused(response("initialize", json!({"supportsANSIStyling": 1})), "want boolean");
    }

    #[test]
    fn missing_parts_are_refused() {
        assert_refused(without("command", failure()), "/command");
        assert_refused(without("message", failure()), "/message");
        assert_refused(without("body", failure()), "ErrorResponse");
        assert_refused(response("threads", json!({})), "ThreadsResponse");
        let mut wordless = failure();
        wordless["body"] = json!({});
        assert_refused(wordless, "/body/error/format");
    }

    #[test]
    fn unknown_names_are_refused() {
        assert_refused(event("stoped", json!({"reason": "step"})), "no StopedEvent");
        assert_refused(json!({"seq": 1, "type": "reverseRequest"}), "not a type of message");
    }

    #[test]
    fn seq_must_grow_and_a_request_has_one_answer() {
        let mut checker = Checker::for_new_session();
        let mut message = failure();
        assert_eq!(checker.check(&message), Ok(()));
        assert_eq!(checker.check(&message), Err("seq 1 follows seq 1".into()));
        message["seq"] = 2.into();
        assert_eq!(checker.check(&message), Err("request 1 is answered twice".into()));
    }
}
