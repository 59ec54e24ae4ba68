//! Declaring launch keys, and reading a configuration's JSON by those declarations.

use super::config::Config;
use super::route::RouteKeys;
use crate::Result;
use serde_json::{Map, Value};

/// What editors put in every configuration.
const EDITORS_KEYS: &[&str] = &[
    "name",
    "type",
    "request",
    "preLaunchTask",
    "postDebugTask",
    "presentation",
    "internalConsoleOptions",
    "debugServer",
    "serverReadyAction",
    "suppressMultipleSessionWarning",
    "linux",
    "osx",
    "windows",
];

/// cppdbg's keys for what the debugger finds out itself, or for messages that are never printed here.
pub(super) const NEEDLESS_KEYS: &[&str] = &[
    "targetArchitecture",
    "avoidWindowsConsoleRedirection",
    "showDisplayString",
    "logging.exceptions",
    "logging.moduleLoad",
    "logging.natvisDiagnostics",
    "logging.processExit",
    "logging.threadExit",
];

pub(super) struct Declaration {
    /// The usual name first. `a.b` is `b` in the object `a`.
    pub names: &'static [&'static str],
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes the reference and the schema"))]
    pub about: (&'static str, fn() -> Value),
}

/// Declares a struct with its own fields, and then one more for each key.
macro_rules! keys {
    (
        $(#[$attribute:meta])* $visibility:vis struct $struct:ident { $($own:tt)* }
        $($(#[doc = $doc:literal])+ $field:ident: $type:ty = [$($name:literal),+];)+
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default)]
        $visibility struct $struct {
            $($own)*
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        impl $struct {
            pub(super) const KEYS: &[Declaration] =
                &[$(Declaration { names: &[$($name),+], about: (concat!($($doc),+), <$type>::schema) }),+];

            /// `false` if there is no such key. The error goes after the key's name.
            pub(super) fn set(&mut self, key: &str, value: &serde_json::Value) -> Result<bool, String> {
                match key {
                    $($($name)|+ => {
                        self.$field = Setting::read(value).map_err(|expected| <$type>::mismatch(&expected, value))?
                    })+
                    _ => return Ok(false),
                }
                Ok(true)
            }
        }
    };
}
pub(super) use keys;

pub(super) fn declarations() -> impl Iterator<Item = &'static Declaration> {
    Config::KEYS.iter().chain(RouteKeys::KEYS)
}

/// A configuration's keys, each read on its own.
#[derive(Default)]
pub(super) struct Keys {
    pub config: Config,
    pub route: RouteKeys,
    /// One for each key that is not supported.
    pub warnings: Vec<String>,
}

impl Keys {
    pub fn read(&mut self, prefix: &str, fields: &Map<String, Value>) -> Result<()> {
        let is_editors = |name: &str| name.starts_with("__") || EDITORS_KEYS.contains(&name);
        for (name, value) in fields.iter().filter(|(name, value)| !value.is_null() && !is_editors(name)) {
            let key = format!("{prefix}{name}");
            let inner = format!("{key}.");
            if all_names().any(|known| known.starts_with(&inner)) {
                match value {
                    Value::Object(fields) => self.read(&inner, fields)?,
                    // Lua cannot tell an empty object from an empty list.
                    Value::Array(items) if items.is_empty() => {}
                    _ => fail!("`{key}` must be an object"),
                }
            } else if !self.set(&key, value).map_err(|why| error!("`{key}` {why}"))? && !NEEDLESS_KEYS.contains(&&*key)
            {
                self.warnings.push(unknown_key(&key));
            }
        }
        // VS Code applies this section itself, but other editors read `launch.json` too.
        fields.get("linux").and_then(Value::as_object).map_or(Ok(()), |linux| self.read(prefix, linux))
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<bool, String> {
        Ok(self.config.set(key, value)? || self.route.set(key, value)?)
    }
}

fn all_names() -> impl Iterator<Item = &'static str> {
    declarations().flat_map(|key| key.names).copied()
}

fn unknown_key(key: &str) -> String {
    let likeness = |known: &str| strsim::normalized_damerau_levenshtein(&key.to_lowercase(), &known.to_lowercase());
    let sections = all_names().filter_map(|name| Some(name.split_once('.')?.0));
    match all_names()
        .chain(sections)
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|known| likeness(known) > 0.7)
    {
        Some(known) => format!("`{key}` is not a launch key, and is ignored. Did you mean `{known}`?"),
        None => format!("`{key}` is not supported, and is ignored."),
    }
}
