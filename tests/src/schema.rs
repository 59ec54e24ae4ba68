//! The protocol's JSON schema, made stricter: as published it allows any undeclared key.

use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::OnceLock;

const LOCATION: &str = "urn:debug-adapter-protocol";

/// Keys that the protocol has gained since the copy of the schema that tests use.
const NEWER_KEYS: [(&str, &str, &str); 4] = [
    ("Capabilities", "supportsANSIStyling", "boolean"),
    ("Capabilities", "supportsDataBreakpointBytes", "boolean"),
    ("Variable", "declarationLocationReference", "integer"),
    ("Variable", "valueLocationReference", "integer"),
];

/// Keys whose contents the protocol leaves to the adapter.
const FREE_FORM: [&str; 4] = ["adapterData", "configuration", "data", "restart"];

pub(crate) struct Schema {
    document: Value,
    compiled: boon::Schemas,
    messages: HashMap<String, boon::SchemaIndex>,
}

impl Schema {
    pub fn get() -> &'static Self {
        static SCHEMA: OnceLock<Schema> = OnceLock::new();
        SCHEMA.get_or_init(Self::load)
    }

    fn load() -> Self {
        let text = std::fs::read(crate::tools::dap_schema()).expect("the schema is readable");
        let mut document: Value = serde_json::from_slice(&text).expect("the schema is JSON");
        for (definition, key, kind) in NEWER_KEYS {
            document["definitions"][definition]["properties"][key] = json!({"type": kind});
        }
        let mut compiler = boon::Compiler::new();
        compiler.add_resource(LOCATION, document.clone()).expect("the location is a URL");
        let mut compiled = boon::Schemas::new();
        let names = document["definitions"].as_object().expect("the schema has definitions").keys();
        let messages = names
            .filter(|name| ["Request", "Response", "Event"].iter().any(|kind| name.ends_with(kind)))
            .map(|name| {
                let index = compiler.compile(&format!("{LOCATION}#/definitions/{name}"), &mut compiled);
                (name.clone(), index.unwrap_or_else(|error| panic!("the schema's {name} is broken: {error:#}")))
            })
            .collect();
        Self { document, compiled, messages }
    }

    pub fn defines(&self, definition: &str) -> bool {
        self.messages.contains_key(definition)
    }

    /// Checks a message's types, and that `definition` declares each of its keys.
    pub fn validate(&self, message: &Value, definition: &str) -> Result<(), String> {
        let index = self.messages[definition];
        self.compiled.validate(message, index).map_err(|error| format!("not a valid {definition}: {error:#}"))?;
        self.check_keys(message, &[&self.document["definitions"][definition]], definition)
    }

    fn check_keys(&self, value: &Value, schemas: &[&Value], path: &str) -> Result<(), String> {
        let parts: Vec<&Value> = schemas.iter().flat_map(|schema| self.parts(schema)).collect();
        match value {
            Value::Array(items) => {
                let schemas: Vec<&Value> = parts.iter().filter_map(|part| part.get("items")).collect();
                items.iter().try_for_each(|item| self.check_keys(item, &schemas, &format!("{path}[]")))
            }
            Value::Object(members) => members.iter().try_for_each(|(key, member)| {
                let schemas: Vec<&Value> = parts
                    .iter()
                    .filter_map(|part| part["properties"].get(key).or(part.get("additionalProperties")))
                    .collect();
                if schemas.is_empty() {
                    Err(format!("{path}.{key} is not declared in the schema"))
                } else if FREE_FORM.contains(&key.as_str()) {
                    Ok(())
                } else {
                    self.check_keys(member, &schemas, &format!("{path}.{key}"))
                }
            }),
            _ => Ok(()),
        }
    }

    /// A schema and all that it includes through `$ref` and `allOf`.
    fn parts<'a>(&'a self, schema: &'a Value) -> Vec<&'a Value> {
        let referred = schema["$ref"].as_str().and_then(|target| self.document.pointer(target.strip_prefix('#')?));
        let included = schema["allOf"].as_array().into_iter().flatten().chain(referred);
        included.flat_map(|part| self.parts(part)).chain([schema]).collect()
    }
}
