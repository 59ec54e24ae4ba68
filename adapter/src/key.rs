//! The launch keys that messages name. On the command line the same settings are options, or arguments.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_COMMAND_LINE: AtomicBool = AtomicBool::new(false);

/// From now on, messages name options and not launch keys.
pub fn spell_as_options() {
    IS_COMMAND_LINE.store(true, Relaxed);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Program,
    CoreDumpPath,
    DebuggerPath,
    PreciseMemory,
    SourceFileMap,
    Memcheck,
}

impl Key {
    /// How to give the setting a value, as a clause: "set `sourceFileMap`".
    pub fn remedy(self) -> String {
        match (self, IS_COMMAND_LINE.load(Relaxed)) {
            (Self::Program, false) => format!("set {self} to"),
            (Self::Program, true) => "name".into(),
            (Self::SourceFileMap, true) => "run in the folder of the right one".into(),
            _ => format!("set {self}"),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, option) = match self {
            Self::Program => ("`program`", "The program"),
            Self::CoreDumpPath => ("`coreDumpPath`", "--core"),
            Self::DebuggerPath => ("`miDebuggerPath`", "--debugger"),
            Self::PreciseMemory => ("`\"preciseMemory\": true`", "--precise-memory"),
            Self::SourceFileMap => ("`sourceFileMap`", "the working directory"),
            Self::Memcheck => ("`\"sanitizer\": \"memcheck\"`", "--sanitizer memcheck"),
        };
        f.write_str(if IS_COMMAND_LINE.load(Relaxed) { option } else { key })
    }
}
