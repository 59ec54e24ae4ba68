//! The kinds of value that a launch key can have. Editors differ in what they can send, so each takes several forms.

use crate::jit::Mode;
use crate::os::Environment;
use serde_json::{Value, json};
use std::path::PathBuf;

pub trait Setting: Sized {
    /// The error says what was expected.
    fn read(value: &Value) -> Result<Self, String>;

    /// The JSON schema of the forms that suit a `launch.json`.
    fn schema() -> Value;

    /// What to say of a key whose value cannot be read. A list or an object is not shown: variables may be in it.
    fn mismatch(expected: &str, value: &Value) -> String {
        match value {
            Value::Array(_) | Value::Object(_) => format!("must be {expected}"),
            _ => format!("must be {expected}, not {:.200}", value.to_string()),
        }
    }
}

impl Setting for String {
    fn read(value: &Value) -> Result<Self, String> {
        match value {
            Value::String(text) if text.contains('\0') => Err("text without a NUL".into()),
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err("a string".into()),
        }
    }

    fn schema() -> Value {
        json!({"type": "string"})
    }
}

impl Setting for bool {
    fn read(value: &Value) -> Result<Self, String> {
        match String::read(value).unwrap_or_default().trim().to_lowercase().as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" | "" if !value.is_array() && !value.is_object() => Ok(false),
            _ => Err("true or false".into()),
        }
    }

    fn schema() -> Value {
        json!({"type": "boolean"})
    }
}

impl Setting for Mode {
    fn read(value: &Value) -> Result<Self, String> {
        match bool::read(value) {
            _ if value == "auto" || value == "" => Ok(Self::Auto),
            Ok(true) => Ok(Self::On),
            Ok(false) => Ok(Self::Off),
            Err(_) => Err("auto, true or false".into()),
        }
    }

    fn schema() -> Value {
        json!({"type": ["string", "boolean"], "enum": ["auto", true, false]})
    }
}

impl Setting for usize {
    fn read(value: &Value) -> Result<Self, String> {
        String::read(value).ok().and_then(|text| text.trim().parse().ok()).ok_or("a whole number".into())
    }

    fn schema() -> Value {
        // A string is how `${command:…}` and `${input:…}` are written.
        json!({"type": ["integer", "string"]})
    }
}

impl Setting for PathBuf {
    fn read(value: &Value) -> Result<Self, String> {
        let text = String::read(value).map_err(|_| "a path")?;
        Ok(text.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest))).unwrap_or_else(|| text.into()))
    }

    fn schema() -> Value {
        String::schema()
    }
}

impl<T: Setting> Setting for Option<T> {
    fn read(value: &Value) -> Result<Self, String> {
        if value == "" { Ok(None) } else { T::read(value).map(Some) }
    }

    fn schema() -> Value {
        T::schema()
    }
}

impl<T: Setting> Setting for Vec<T> {
    fn read(value: &Value) -> Result<Self, String> {
        match value {
            Value::Array(items) => {
                items.iter().map(T::read).collect::<Result<_, _>>().map_err(|each| format!("a list, each item {each}"))
            }
            Value::Object(fields) if fields.is_empty() => Ok(Vec::new()),
            one => Ok(vec![T::read(one)?]),
        }
    }

    fn schema() -> Value {
        json!({"type": "array", "items": T::schema()})
    }
}

/// Declares a setting that is one of a few words, in any case.
macro_rules! choice {
    ($(#[$attribute:meta])* $name:ident { $($variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant),+
        }

        impl Setting for $name {
            fn read(value: &Value) -> Result<Self, String> {
                match String::read(value).unwrap_or_default() {
                    $(text if text.eq_ignore_ascii_case($word) => Ok(Self::$variant),)+
                    _ => Err([$(concat!("`", $word, "`")),+].join(" or ")),
                }
            }

            fn schema() -> Value {
                json!({"type": "string", "enum": [$($word),+]})
            }
        }
    };
}

choice!(Console { Internal = "internalConsole", Integrated = "integratedTerminal", External = "externalTerminal" });
choice!(LastCommand { Run = "exec-run", Continue = "exec-continue", None = "None" });
choice!(MiMode { Gdb = "gdb" });
choice!(Sanitizer {
    Auto = "auto",
    Memcheck = "memcheck",
    Racecheck = "racecheck",
    Initcheck = "initcheck",
    Synccheck = "synccheck",
    Off = "off"
});

impl std::str::FromStr for Sanitizer {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::read(&word.into()).map_err(|choices| format!("give {choices}"))
    }
}

impl Sanitizer {
    /// The name that the vendors' tools have for it.
    pub fn external_check(self) -> Option<&'static str> {
        match self {
            Self::Memcheck => Some("memcheck"),
            Self::Racecheck => Some("racecheck"),
            Self::Initcheck => Some("initcheck"),
            Self::Synccheck => Some("synccheck"),
            Self::Auto | Self::Off => None,
        }
    }
}

/// A command line's words.
#[derive(Clone, Debug, Default)]
pub struct Words(pub Vec<String>);

impl Setting for Words {
    fn read(value: &Value) -> Result<Self, String> {
        match value {
            Value::String(_) => shell_words::split(&String::read(value)?)
                .map(Self)
                .map_err(|_| "a list, or a string whose quotes are closed".into()),
            _ => Vec::read(value).map(Self),
        }
    }

    fn schema() -> Value {
        json!({"type": ["array", "string"], "items": String::schema()})
    }

    /// A command line can hold a password, or `NAME=value`.
    fn mismatch(expected: &str, _: &Value) -> String {
        format!("must be {expected}")
    }
}

/// MPI ranks, in order and each once. None at all stands for every rank.
#[derive(Clone, Debug, Default)]
pub struct Ranks(pub Vec<u32>);

impl Setting for Ranks {
    fn read(value: &Value) -> Result<Self, String> {
        const MOST: usize = 1024;
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse::<u32>().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty())
        };
        let text = Vec::<String>::read(value).ok().map(|items| items.join(","));
        let ranges = text.and_then(|text| match text.trim() {
            "all" => Some(Vec::new()),
            text => text.split([',', ' ']).filter(|part| !part.is_empty()).map(range).collect(),
        });
        let ranges = ranges.ok_or(r#"a list of ranks, such as [0, 3] or "0,4-7""#)?;
        let ranks: std::collections::BTreeSet<_> = ranges.into_iter().flat_map(|range| range.take(MOST + 1)).collect();
        if ranks.len() > MOST { Err(format!("at most {MOST} ranks")) } else { Ok(Self(ranks.into_iter().collect())) }
    }

    fn schema() -> Value {
        json!({"type": ["array", "string"], "items": usize::schema()})
    }
}

#[derive(Clone, Debug, Default)]
pub struct Variables(pub Environment);

impl Variables {
    /// The error names the variable where it can, and never shows a value.
    fn pair(name: &str, value: &Value) -> Result<(String, Option<String>), String> {
        if let Some((name, _)) = name.split_once('=') {
            return Err(format!("has a name with `=` after {name:?}: give the value on its own"));
        }
        if name.is_empty() || name.contains(|letter: char| letter.is_whitespace() || letter.is_control()) {
            // What follows a space may be meant as the value.
            let start = name.split(|letter: char| letter.is_whitespace() || letter.is_control()).next();
            return Err(match start.unwrap_or_default() {
                "" => "has a name that is empty, or starts with a space".into(),
                start => format!("has a name with a space or a control character after {start:?}"),
            });
        }
        let text = (!value.is_null()).then(|| String::read(value)).transpose();
        Ok((name.to_owned(), text.map_err(|expected| format!("must give {name} {expected}, or null"))?))
    }
}

impl Setting for Variables {
    fn read(value: &Value) -> Result<Self, String> {
        const FORMS: &str = r#"must be a map, or a list of {"name", "value"} or of "NAME=value""#;
        let item = |(item, number): (&Value, usize)| match (
            item.as_str().and_then(|text| text.split_once('=')),
            item["name"].as_str(),
        ) {
            (Some((name, value)), _) => Self::pair(name, &value.into()),
            (_, Some(name)) => Self::pair(name, &item["value"]),
            _ => Err(format!("{FORMS}, and item {number} is neither")),
        };
        let pairs = match value {
            Value::Object(fields) => fields.iter().map(|(name, value)| Self::pair(name, value)).collect(),
            Value::Array(items) => items.iter().zip(1..).map(item).collect(),
            Value::String(text) if text.is_empty() => Ok(Vec::new()),
            Value::String(text) if text.contains('=') => item((value, 1)).map(|only| vec![only]),
            _ => Err(FORMS.into()),
        };
        pairs.map(Self)
    }

    fn mismatch(complaint: &str, _: &Value) -> String {
        complaint.into()
    }

    fn schema() -> Value {
        let value = json!({"type": ["string", "null"]});
        let item = json!({"type": ["object", "string"], "properties": {"name": String::schema(), "value": value}});
        json!({"type": ["object", "array"], "additionalProperties": value, "items": item})
    }
}

#[derive(Clone, Debug)]
pub struct SetupCommand {
    pub text: String,
    pub ignore_failures: bool,
}

impl Setting for SetupCommand {
    fn read(value: &Value) -> Result<Self, String> {
        let text = value.as_str().or(value["text"].as_str()).ok_or(r#"a string or {"text", "ignoreFailures"}"#)?;
        Ok(Self { text: text.into(), ignore_failures: value.get("ignoreFailures").map_or(Ok(false), bool::read)? })
    }

    fn schema() -> Value {
        let properties =
            json!({"text": String::schema(), "description": String::schema(), "ignoreFailures": bool::schema()});
        json!({"type": ["object", "string"], "properties": properties, "required": ["text"]})
    }
}

/// Pairs of a build path and a local one.
#[derive(Clone, Debug, Default)]
pub struct PathMap(pub Vec<(PathBuf, PathBuf)>);

impl Setting for PathMap {
    fn read(value: &Value) -> Result<Self, String> {
        let pair = |build: &str, local: &Value| {
            Some((build.into(), PathBuf::read(local.get("editorPath").unwrap_or(local)).ok()?))
        };
        let pairs: Option<_> = match value {
            Value::Object(fields) => fields.iter().map(|(build, local)| pair(build, local)).collect(),
            Value::Array(items) => items
                .iter()
                .map(|item| item.as_str()?.split_once('=').and_then(|(build, local)| pair(build, &local.into())))
                .collect(),
            _ => None,
        };
        pairs.map(Self).ok_or(r#"a map from build paths to local ones, or a list of "BUILD=LOCAL""#.into())
    }

    fn schema() -> Value {
        json!({"type": ["object", "array"], "additionalProperties": {"type": ["string", "object"]}, "items": String::schema()})
    }
}
