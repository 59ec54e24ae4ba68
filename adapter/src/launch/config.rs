//! The launch keys, declared once.

use super::setting::{PathMap, Setting, SetupCommand, Variables, Words};
use crate::Result;
use serde_json::Value;
use std::path::PathBuf;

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

macro_rules! keys {
    ($($(#[doc = $doc:literal])+ $field:ident: $type:ty = [$($name:literal),+];)+) => {
        #[derive(Clone, Debug, Default)]
        pub struct Config {
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        const KEYS: &[&str] = &[$($($name),+),+];

        impl Config {
            /// `false` if there is no such key.
            fn set(&mut self, key: &str, value: &Value) -> Result<bool, String> {
                match key {
                    $($($name)|+ => self.$field = Setting::read(value)?,)+
                    _ => return Ok(false),
                }
                Ok(true)
            }
        }
    };
}

keys! {
    /// The executable. A GPU core dump needs none.
    program: Option<PathBuf> = ["program"];
    /// The program's arguments: a list, passed byte for byte, or one string, split as a shell would with no expansion.
    arguments: Words = ["args"];
    /// The program's working directory. Sources of dumps are looked for under it.
    cwd: Option<PathBuf> = ["cwd"];
    /// Stop at `main`.
    stop_at_entry: bool = ["stopAtEntry"];
    /// A core dump to open, of a GPU or a host.
    core_dump_path: Option<PathBuf> = ["coreDumpPath"];
    /// Variables to add to the program's environment, as `[{"name", "value"}]`.
    environment: Variables = ["environment"];
    /// The same as a map, or as `["NAME=value"]`. A null value removes the variable.
    env: Variables = ["env"];
    /// The debugger. By default, the one that fits the program's device code or the dump.
    debugger_path: Option<PathBuf> = ["miDebuggerPath", "debuggerPath"];
    /// More arguments for the debugger.
    debugger_arguments: Words = ["miDebuggerArgs"];
    /// MI or command-line text to run before the program is loaded, as `[{"text", "ignoreFailures"}]` or strings.
    setup_commands: Vec<SetupCommand> = ["setupCommands"];
    /// The same, run first.
    init_commands: Vec<SetupCommand> = ["initCommands"];
    /// Build path to local path, applied both ways.
    source_file_map: PathMap = ["sourceFileMap"];
    /// How many waves are listed as threads. Default 64.
    max_waves: Option<usize> = ["maxWaves"];
    /// A sanitizer's log. Alone, it is browsed with no debugger. With `program`, each finding gets a breakpoint.
    sanitizer_report: Option<PathBuf> = ["sanitizerReport"];
    /// Makes ROCgdb stop at the very access that faults. Kernels run much slower.
    precise_memory: bool = ["preciseMemory"];
    /// Stop at the entry of every kernel.
    break_on_launch: bool = ["breakOnLaunch"];
    /// What cuda-gdb does when a CUDA call fails: `stop`, `ignore` (it warns and goes on) or `hide`.
    on_api_error: Option<String> = ["onAPIError"];
    /// A file for both conversations, DAP and MI, with times.
    log_file: Option<PathBuf> = ["logFile"];
}

impl Config {
    /// Also returns a warning for each key that is not supported.
    pub fn parse(arguments: &Value) -> Result<(Self, Vec<String>)> {
        let (mut config, mut warnings) = (Self::default(), Vec::new());
        let fields = arguments.as_object().ok_or_else(|| error!("The launch configuration must be an object"))?;
        for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            let is_known =
                config.set(key, value).map_err(|expected| error!("`{key}` must be {expected}, not {value}"))?;
            if !is_known && !key.starts_with("__") && !EDITORS_KEYS.contains(&key.as_str()) {
                warnings.push(unknown_key(key));
            }
        }
        Ok((config, warnings))
    }

    /// `cwd`, made absolute.
    pub fn directory(&self) -> PathBuf {
        let own = std::env::current_dir().unwrap_or_else(|_| "/".into());
        self.cwd.as_ref().map_or(own.clone(), |cwd| own.join(cwd))
    }
}

fn unknown_key(key: &str) -> String {
    let likeness = |known: &str| strsim::normalized_damerau_levenshtein(&key.to_lowercase(), &known.to_lowercase());
    match KEYS.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|known| likeness(known) > 0.7) {
        Some(known) => format!("`{key}` is not a launch key, and is ignored. Did you mean `{known}`?"),
        None => format!("`{key}` is not supported, and is ignored."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn values_are_read_as_each_editor_sends_them() {
        let (config, warnings) = Config::parse(
            &json!({"stopAtEntry": "true", "maxWaves": "8", "args": ["a b", 1000], "env": [], "__sessionId": 1}),
        )
        .unwrap();
        assert_eq!((config.stop_at_entry, config.max_waves, warnings), (true, Some(8), vec![]));
        assert_eq!(config.arguments.0, ["a b", "1000"]);
        assert_eq!(Config::parse(&json!({"args": "'a b' $HOME *"})).unwrap().0.arguments.0, ["a b", "$HOME", "*"]);
    }

    #[test]
    fn a_near_miss_gets_the_right_spelling() {
        let (_, warnings) = Config::parse(&json!({"maxwave": 1, "visualizerFile": "a.natvis"})).unwrap();
        assert!(
            warnings[0].ends_with("Did you mean `maxWaves`?") && warnings[1].contains("not supported"),
            "{warnings:?}"
        );
    }

    #[test]
    fn a_wrong_value_names_its_key() {
        assert_eq!(
            Config::parse(&json!({"maxWaves": -1})).unwrap_err().to_string(),
            "`maxWaves` must be a whole number, not -1"
        );
    }
}
