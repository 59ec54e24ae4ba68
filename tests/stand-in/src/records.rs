//! Building, editing and printing MI records.

use mi_parser::{Field, Fields, Value, quote};
use std::fmt::Display;
use std::io::Write;

pub trait Edit: Sized {
    fn with_value(self, name: &str, value: Value) -> Self;
    fn followed_by(self, more: Fields) -> Self;
    /// Changes the constant called `name`, if there is one.
    fn replace(&mut self, name: &str, text: impl Display);
    /// Offers every constant at any depth, by name, to `change`.
    fn rewrite(&mut self, change: &mut impl FnMut(&str, &str) -> Option<String>);

    fn with(self, name: &str, text: impl Display) -> Self {
        self.with_value(name, constant(text))
    }

    fn with_some(self, name: &str, text: Option<impl Display>) -> Self {
        text.into_iter().fold(self, |fields, text| fields.with(name, text))
    }

    fn with_tuple(self, name: &str, tuple: Fields) -> Self {
        self.with_value(name, Value::Tuple(tuple))
    }

    fn with_rows(self, name: &str, rows: impl IntoIterator<Item = Fields>) -> Self {
        self.with_value(name, list(rows.into_iter().map(Value::Tuple)))
    }
}

impl Edit for Fields {
    fn with_value(mut self, name: &str, value: Value) -> Self {
        self.0.push(Field { name: Some(name.into()), value });
        self
    }

    fn followed_by(mut self, more: Fields) -> Self {
        self.0.extend(more.0);
        self
    }

    fn replace(&mut self, name: &str, text: impl Display) {
        if let Some(field) = self.0.iter_mut().find(|field| field.name.as_deref() == Some(name)) {
            field.value = constant(text);
        }
    }

    fn rewrite(&mut self, change: &mut impl FnMut(&str, &str) -> Option<String>) {
        for Field { name, value } in &mut self.0 {
            match value {
                Value::Const(text) => {
                    if let Some(changed) = change(name.as_deref().unwrap_or_default(), text.as_str()) {
                        *value = constant(changed);
                    }
                }
                Value::Tuple(inner) | Value::List(inner) => inner.rewrite(change),
            }
        }
    }
}

pub fn fields() -> Fields {
    Fields::default()
}

pub fn constant(text: impl Display) -> Value {
    Value::Const(text.to_string().as_str().into())
}

pub fn list(values: impl IntoIterator<Item = Value>) -> Value {
    Value::List(Fields(values.into_iter().map(|value| Field { name: None, value }).collect()))
}

/// `head` is all that comes before the fields, such as `7^done`.
pub fn emit(head: &str, fields: &Fields) {
    emit_line(if fields.0.is_empty() { head.into() } else { format!("{head},{fields}") }.into_bytes());
}

pub fn emit_console(text: impl AsRef<[u8]>) {
    if !text.as_ref().is_empty() {
        emit_line(format!("~{}", quote(text)).into_bytes());
    }
}

pub fn emit_log(text: impl AsRef<[u8]>) {
    emit_line(format!("&{}", quote(text)).into_bytes());
}

pub fn emit_prompt() {
    emit_line(b"(gdb) ".into());
}

pub fn emit_line(mut line: Vec<u8>) {
    line.push(b'\n');
    // A client that has gone is noticed when its input ends.
    let _ = std::io::stdout().write_all(&line);
}
