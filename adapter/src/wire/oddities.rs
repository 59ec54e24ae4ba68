//! What editors send that the protocol does not allow.

use serde_json::Value;

/// Helix sends an all-digit string as a number.
const STRINGS: [&str; 5] = ["expression", "value", "name", "condition", "memoryReference"];

/// Makes a request's arguments fit the protocol's types.
pub fn normalise(arguments: &mut Value) {
    match arguments {
        Value::Array(items) => items.iter_mut().for_each(normalise),
        Value::Object(fields) => {
            for (key, value) in fields {
                match value {
                    Value::Number(number) if STRINGS.contains(&key.as_str()) => *value = number.to_string().into(),
                    // Lua cannot tell an empty object from an empty list.
                    Value::Array(items) if key == "format" && items.is_empty() => *value = Value::Null,
                    _ => normalise(value),
                }
            }
        }
        _ => {}
    }
}
