//! The launch keys, declared once.

use super::setting::{
    Console, LastCommand, MiMode, PathMap, Ranks, Sanitizer, Setting, SetupCommand, Variables, Words,
};
use crate::Result;
use crate::jit::Mode;
use crate::sources::{RemoteCopies, Sources};
use serde_json::{Map, Value};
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

pub(super) struct Key {
    /// The usual name first. `a.b` is `b` in the object `a`.
    pub names: &'static [&'static str],
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes the reference and the schema"))]
    pub about: (&'static str, fn() -> Value),
}

macro_rules! keys {
    ($($(#[doc = $doc:literal])+ $field:ident: $type:ty = [$($name:literal),+];)+) => {
        #[derive(Clone, Debug, Default)]
        pub struct Config {
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        pub(super) const KEYS: &[Key] =
            &[$(Key { names: &[$($name),+], about: (concat!($($doc),+), <$type>::schema) }),+];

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
    /// The executable, or a script with a `#!` line. A bare name is also looked for on PATH. A GPU core dump needs
    /// none, and nor does a process to attach to.
    program: Option<PathBuf> = ["program"];
    /// The program's arguments: a list, passed byte for byte, or one string, split as a shell would with no expansion.
    arguments: Words = ["args"];
    /// The program's working directory. Relative paths start here, and the sources of a dump are looked for under it.
    cwd: Option<PathBuf> = ["cwd"];
    /// Stop at `main`.
    stop_at_entry: bool = ["stopAtEntry"];
    /// Run the program with no debugger. Editors set this for "Run Without Debugging".
    no_debug: bool = ["noDebug"];
    /// A running process to attach to, in an `attach` or a `launch` request.
    process_id: Option<usize> = ["processId"];
    /// A core dump to open, of a GPU or a host.
    core_dump_path: Option<PathBuf> = ["coreDumpPath"];
    /// A file of `NAME=value` lines to add to the program's environment.
    env_file: Option<PathBuf> = ["envFile"];
    /// Variables to add after those, as `[{"name", "value"}]`.
    environment: Variables = ["environment"];
    /// Variables to add last, as a map or as `["NAME=value"]`. A null value removes the variable.
    env: Variables = ["env"];
    /// Where the program reads and writes. `internalConsole`, the default, shows its output and gives it no input.
    console: Option<Console> = ["console"];
    /// The same as `"console": "externalTerminal"`.
    external_console: bool = ["externalConsole"];
    /// The debugger. By default, the one that fits the program's device code, the process or the dump.
    debugger_path: Option<PathBuf> = ["miDebuggerPath", "debuggerPath"];
    /// More arguments for the debugger.
    debugger_arguments: Words = ["miDebuggerArgs"];
    /// Only `gdb`, which stands for ROCgdb and cuda-gdb too.
    mi_mode: Option<MiMode> = ["MIMode"];
    /// MI or command-line text to run before the program is loaded, as `[{"text", "ignoreFailures"}]` or strings.
    setup_commands: Vec<SetupCommand> = ["setupCommands"];
    /// Like `setupCommands`, and run before them.
    init_commands: Vec<SetupCommand> = ["initCommands"];
    /// Commands that take the place of loading `program`, setting its arguments, and attaching or connecting.
    custom_launch_commands: Option<Vec<SetupCommand>> = ["customLaunchSetupCommands"];
    /// What sets the program going once the breakpoints are in. By default it is continued if it exists, else run.
    last_command: Option<LastCommand> = ["launchCompleteCommand"];
    /// Build path to local path, applied both ways. Also as `["BUILD=LOCAL"]`.
    source_file_map: PathMap = ["sourceFileMap"];
    /// The folder that holds a copy of the libraries of the machine where the program runs or ran.
    sysroot: Option<PathBuf> = ["sysroot"];
    /// More folders to look for shared libraries in, with `;` or `:` between them.
    library_path: Option<String> = ["additionalSOLibSearchPath"];
    /// How many waves are listed as threads. Default 64.
    max_waves: Option<usize> = ["maxWaves"];
    /// `auto`, the default, gives a program that was built with a sanitizer its environment, and stops it at a report.
    /// The four checks run compute-sanitizer or mssanitizer first, and then debug with its report.
    sanitizer: Option<Sanitizer> = ["sanitizer"];
    /// A sanitizer's log. Alone, it is browsed with no debugger. With `program`, each finding gets a breakpoint.
    sanitizer_report: Option<PathBuf> = ["sanitizerReport"];
    /// Follow the sources of kernels that are compiled at run time. With `auto`, the default, the compiler's settings
    /// change only when a breakpoint may be waiting for such a kernel; with `true`, always.
    runtime_sources: Mode = ["runtimeSources"];
    /// Makes ROCgdb stop at the very access that faults. Kernels run much slower.
    precise_memory: bool = ["preciseMemory"];
    /// Stop at the entry of every kernel.
    break_on_launch: bool = ["breakOnLaunch"];
    /// What cuda-gdb does when a CUDA call fails: `stop`, `ignore` (it warns and goes on) or `hide`.
    on_api_error: Option<String> = ["onAPIError"];
    /// A program that runs a command elsewhere, such as `ssh`, `srun` or `docker`. The debugger is started through it.
    pipe_program: Option<PathBuf> = ["pipeTransport.pipeProgram", "pipeProgram"];
    /// Its arguments. The command to run goes last, or in the place of `${debuggerCommand}`.
    pipe_arguments: Words = ["pipeTransport.pipeArgs", "pipeArgs"];
    /// Its working directory, on this machine.
    pipe_cwd: Option<PathBuf> = ["pipeTransport.pipeCwd", "pipeCwd"];
    /// Variables to add to its environment.
    pipe_env: Variables = ["pipeTransport.pipeEnv", "pipeEnv"];
    /// If false, each of `pipeArgs` is split into words as a shell would.
    pipe_quotes_arguments: Option<bool> = ["pipeTransport.quoteArgs", "quoteArgs"];
    /// The debugger on the far side. By default `miDebuggerPath`, else the one that fits that machine's GPU.
    pipe_debugger_path: Option<String> = ["pipeTransport.debuggerPath"];
    /// The command that starts an MPI job, up to the program: `["mpirun", "-n", "4"]`.
    mpi_launcher: Words = ["mpi.launcher", "mpiLauncher"];
    /// The ranks to debug, as `[0, 3]` or `"0,4-7"`. The others just run. By default all are debugged.
    mpi_ranks: Ranks = ["mpi.ranks", "mpiRanks"];
    /// What runs a command on another node, whose name goes last or in the place of `${host}`. By default
    /// `srun --overlap` in a Slurm job, else `ssh`.
    mpi_remote_shell: Words = ["mpi.remoteShell", "mpiRemoteShell"];
    /// A gdbserver to connect to, as `host:port`.
    server_address: Option<String> = ["miDebuggerServerAddress"];
    /// The server runs with `--multi`: start `program` there, or attach to `processId`.
    use_extended_remote: bool = ["useExtendedRemote"];
    /// Commands to run once the server is connected.
    post_connect_commands: Vec<SetupCommand> = ["postRemoteConnectCommands"];
    /// Stay stopped after attaching or connecting.
    stop_at_connect: bool = ["stopAtConnect"];
    /// A file for both conversations, DAP and MI, with times.
    log_file: Option<PathBuf> = ["logFile"];
    /// Show the MI conversation in the console.
    echoes_mi: bool = ["logging.engineLogging", "engineLogging", "verboseLogging"];
    /// Show the DAP conversation in the console.
    echoes_dap: bool = ["logging.trace", "trace"];
    /// The same as `logging.trace`.
    echoes_responses: bool = ["logging.traceResponse", "traceResponse"];
    /// If false, the console does not show the program's output.
    shows_output: Option<bool> = ["logging.programOutput", "programOutput"];
}

impl Config {
    /// Also returns a warning for each key that is not supported.
    pub fn parse(arguments: &Value) -> Result<(Self, Vec<String>)> {
        let (mut config, mut warnings) = (Self::default(), Vec::new());
        let fields = arguments.as_object().ok_or_else(|| error!("The launch configuration must be an object"))?;
        config.read("", fields, &mut warnings)?;
        Ok((config, warnings))
    }

    fn read(&mut self, prefix: &str, fields: &Map<String, Value>, warnings: &mut Vec<String>) -> Result<()> {
        let is_editors = |name: &str| name.starts_with("__") || EDITORS_KEYS.contains(&name);
        for (name, value) in fields.iter().filter(|(name, value)| !value.is_null() && !is_editors(name)) {
            let key = format!("{prefix}{name}");
            let wrong = |expected: &str| error!("`{key}` must be {expected}, not {:.200}", value.to_string());
            let inner = format!("{key}.");
            if all_names().any(|known| known.starts_with(&inner)) {
                match value {
                    Value::Object(fields) => self.read(&inner, fields, warnings)?,
                    // Lua cannot tell an empty object from an empty list.
                    Value::Array(items) if items.is_empty() => {}
                    _ => return Err(wrong("an object")),
                }
            } else if !self.set(&key, value).map_err(|expected| wrong(&expected))? && !NEEDLESS_KEYS.contains(&&*key) {
                warnings.push(unknown_key(&key));
            }
        }
        // VS Code applies this section itself, but other editors read `launch.json` too.
        fields.get("linux").and_then(Value::as_object).map_or(Ok(()), |linux| self.read(prefix, linux, warnings))
    }

    /// The kind of terminal that the editor should open, if any.
    pub fn terminal(&self) -> Option<Console> {
        self.console.or(self.external_console.then_some(Console::External)).filter(|kind| *kind != Console::Internal)
    }

    /// Whether the adapter itself starts a program, and not a server or the user's commands.
    pub fn starts_program(&self) -> bool {
        self.process_id.is_none() && self.core_dump_path.is_none() && self.server_address.is_none()
    }

    /// A short name for what is debugged.
    pub fn title(&self) -> String {
        let name =
            self.program.as_ref().and_then(|program| program.file_name()).map(|name| name.to_string_lossy().into());
        name.or(self.process_id.map(|pid| format!("process {pid}")))
            .or(self.server_address.clone())
            .unwrap_or("program".into())
    }

    pub fn sources(&self) -> Sources {
        let is_remote = self.pipe_program.is_some() || self.server_address.is_some();
        let route = (&self.pipe_program, &self.pipe_arguments.0, &self.server_address);
        let sources = Sources::new(self.directory(), &self.source_file_map.0)
            .with_remote(RemoteCopies::new(route).filter(|_| is_remote));
        if self.core_dump_path.is_some() || self.sanitizer_report.is_some() { sources.searching() } else { sources }
    }

    /// `cwd`, made absolute.
    pub fn directory(&self) -> PathBuf {
        let own = std::env::current_dir().unwrap_or_else(|_| "/".into());
        self.cwd.as_ref().map_or(own.clone(), |cwd| own.join(cwd))
    }
}

fn all_names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().flat_map(|key| key.names).copied()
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
    fn a_nested_key_has_a_flat_spelling() {
        let nested = json!({"pipeTransport": {"pipeProgram": "ssh", "pipeArg": []}, "logging": {"moduleLoad": false}});
        let (config, warnings) = Config::parse(&nested).unwrap();
        assert_eq!(config.pipe_program, Config::parse(&json!({"pipeProgram": "ssh"})).unwrap().0.pipe_program);
        assert!(matches!(&warnings[..], [only] if only.ends_with("`pipeTransport.pipeArgs`?")), "{warnings:?}");
    }

    #[test]
    fn the_section_for_linux_wins() {
        let (config, _) =
            Config::parse(&json!({"program": "a", "linux": {"program": "b"}, "osx": {"MIMode": "lldb"}})).unwrap();
        assert_eq!(config.program, Some("b".into()));
    }

    #[test]
    fn a_wrong_value_names_its_key() {
        assert_eq!(
            Config::parse(&json!({"maxWaves": -1})).unwrap_err().to_string(),
            "`maxWaves` must be a whole number, not -1"
        );
    }
}
