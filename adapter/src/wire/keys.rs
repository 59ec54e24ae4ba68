//! Repairs for the `dap` crate's types, some of which use snake_case keys and all of which write nulls.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;
use std::borrow::Cow;

/// Their contents are not the protocol's.
const FREE_FORM: [&str; 3] = ["adapterData", "env", "data"];
/// The crate reads these in snake_case, in some of its types.
const MISSPELT: [(&str, &str); 3] =
    [("hitCondition", "hit_condition"), ("logMessage", "log_message"), ("sourceReference", "source_reference")];
/// Helix sends an all-digit string as a number.
const STRINGS: [&str; 5] = ["expression", "value", "name", "condition", "memoryReference"];

/// Makes request arguments fit the crate's types.
pub fn repair_incoming(arguments: &mut Value) {
    match arguments {
        Value::Array(items) => items.iter_mut().for_each(repair_incoming),
        Value::Object(fields) => {
            for (key, value) in fields.iter_mut() {
                match value {
                    Value::Number(number) if STRINGS.contains(&key.as_str()) => *value = number.to_string().into(),
                    // Lua cannot tell an empty object from an empty list.
                    Value::Array(items) if key == "format" && items.is_empty() => *value = Value::Null,
                    _ => repair_incoming(value),
                }
            }
            for (right, misspelt) in MISSPELT {
                if let Some(value) = fields.get(right).cloned() {
                    fields.insert(misspelt.into(), value);
                }
            }
        }
        _ => {}
    }
}

/// Writes a body that was built from the crate's types so that it fits the protocol.
pub struct Repaired<'a>(pub &'a Value);

impl Serialize for Repaired<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let fields = match self.0 {
            Value::Array(items) => return out.collect_seq(items.iter().map(Repaired)),
            Value::Object(fields) => fields,
            other => return other.serialize(out),
        };
        let mut out = out.serialize_map(None)?;
        for (key, value) in fields {
            let key = camel_case(key);
            match &*key {
                "dataId" => out.serialize_entry(&key, value)?,
                _ if value.is_null() => {}
                free if FREE_FORM.contains(&free) => out.serialize_entry(&key, value)?,
                "presentationHint" if value == "deEmphasize" => out.serialize_entry(&key, "deemphasize")?,
                _ => out.serialize_entry(&key, &Repaired(value))?,
            }
        }
        out.end()
    }
}

fn camel_case(key: &str) -> Cow<'_, str> {
    if !key.contains('_') {
        return key.into();
    }
    let mut words = key.split('_');
    let first = words.next().unwrap_or("").to_owned();
    Cow::Owned(words.fold(first, |key, word| {
        key + &word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use dap::requests::SetBreakpointsArguments;
    use serde_json::json;

    #[test]
    fn nothing_is_lost_on_the_way_in() {
        let mut arguments = json!({"source": {"sourceReference": 3}, "breakpoints": [{"line": 1, "hitCondition": "2", "logMessage": "x", "condition": 1}]});
        repair_incoming(&mut arguments);
        let arguments: SetBreakpointsArguments = serde_json::from_value(arguments).unwrap();
        let breakpoint = &arguments.breakpoints.unwrap()[0];
        assert_eq!(arguments.source.source_reference, Some(3));
        assert_eq!(
            [&breakpoint.hit_condition, &breakpoint.log_message, &breakpoint.condition].map(Option::as_deref),
            [Some("2"), Some("x"), Some("1")]
        );
    }

    #[test]
    fn keys_go_out_in_camel_case_and_without_nulls() {
        let body = json!({"list": [{"end_line": 2, "message": null}], "dataId": null, "env": {"MY_NAME": null}});
        assert_eq!(json!(Repaired(&body)), json!({"list": [{"endLine": 2}], "dataId": null, "env": {"MY_NAME": null}}));
    }
}
