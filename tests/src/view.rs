//! What an editor shows: threads, frames and rows.

use serde_json::Value;

/// A wave or a host thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    pub id: i64,
    pub name: String,
}

/// A frame of a stack.
#[derive(Clone, Debug)]
pub struct Frame {
    pub id: i64,
    pub name: String,
    pub path: Option<String>,
    pub line: i64,
    pub raw: Value,
}

/// A scope, a variable or a watch. A scope's value is empty.
#[derive(Clone, Debug)]
pub struct Row {
    pub name: String,
    pub value: String,
    /// Zero if it does not expand.
    pub reference: i64,
    pub raw: Value,
}

/// Look-ups in a list of rows.
pub trait Rows {
    /// The first row called `name`. Panics, listing the names, if there is none.
    fn named(&self, name: &str) -> &Row;

    /// The names, in order.
    fn names(&self) -> Vec<&str>;
}

impl Rows for [Row] {
    #[track_caller]
    fn named(&self, name: &str) -> &Row {
        let Some(row) = self.iter().find(|row| row.name == name) else {
            panic!("no row `{name}` among {:?}", self.names());
        };
        row
    }

    fn names(&self) -> Vec<&str> {
        self.iter().map(|row| row.name.as_str()).collect()
    }
}

impl From<&Value> for Thread {
    fn from(raw: &Value) -> Self {
        Self { id: number(&raw["id"]), name: text(&raw["name"]) }
    }
}

impl From<&Value> for Frame {
    fn from(raw: &Value) -> Self {
        Self {
            id: number(&raw["id"]),
            name: text(&raw["name"]),
            path: raw["source"]["path"].as_str().map(str::to_owned),
            line: number(&raw["line"]),
            raw: raw.clone(),
        }
    }
}

impl From<&Value> for Row {
    fn from(raw: &Value) -> Self {
        Self {
            name: text(&raw["name"]),
            value: text(raw.get("value").unwrap_or(&raw["result"])),
            reference: number(&raw["variablesReference"]),
            raw: raw.clone(),
        }
    }
}

/// The items of an array in a response.
pub(crate) fn list<T: for<'a> From<&'a Value>>(array: &Value) -> Vec<T> {
    array.as_array().into_iter().flatten().map(T::from).collect()
}

// The schema has already refused a message that lacks a required key, so these need not.
fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default()
}
