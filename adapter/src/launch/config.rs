//! A launch configuration. Its keys are declared once, here and in [`route`](super::route).

use super::keys::{Declaration, Keys, keys};
use super::route::{Debuggee, Host, Mpi};
use super::setting::{Console, LastCommand, MiMode, PathMap, Sanitizer, Setting, SetupCommand, Variables, Words};
use crate::Result;
use crate::jit::Mode;
use crate::mi::Role;
use crate::sources::{RemoteCopies, Sources};
use serde_json::Value;
use std::path::{Path, PathBuf};

keys! {
    pub struct Config {
        pub debuggee: Debuggee,
        pub host: Host,
        /// The address of a gdbserver that the debugger connects to.
        pub server: Option<String>,
        pub mpi: Option<Mpi>,
    }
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
    /// A file of `NAME=value` lines to add to the program's environment.
    env_file: Option<PathBuf> = ["envFile"];
    /// Variables to add after those, as `[{"name", "value"}]`.
    environment: Variables = ["environment"];
    /// Variables to add last, as a map or as `["NAME=value"]`. A null value removes the variable.
    env: Variables = ["env"];
    /// A file that the program reads as its standard input.
    stdin_file: Option<PathBuf> = ["stdinFile"];
    /// A file that is emptied, and gets the program's standard output.
    stdout_file: Option<PathBuf> = ["stdoutFile"];
    /// The same for the program's standard error. The two may be one file.
    stderr_file: Option<PathBuf> = ["stderrFile"];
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
    /// How many waves (warps or wavefronts) are listed as threads. Default 64.
    max_waves: Option<usize> = ["maxWaves"];
    /// `auto`, the default, gives a program that was built with a sanitizer its environment, and stops it at a report.
    /// The four checks run compute-sanitizer or mssanitizer first, and then debug with its report.
    sanitizer: Option<Sanitizer> = ["sanitizer"];
    /// A sanitizer's log. Alone, it is browsed with no debugger. With `program`, each finding gets a breakpoint.
    sanitizer_report: Option<PathBuf> = ["sanitizerReport"];
    /// Follow the sources of JIT kernels, which are compiled at run time. With `auto`, the default, the compiler's
    /// settings change only when a breakpoint may be waiting for such a kernel; with `true`, always.
    runtime_sources: Mode = ["runtimeSources"];
    /// Makes ROCgdb stop at the exact access that faults. Kernels run much slower.
    precise_memory: bool = ["preciseMemory"];
    /// Stop at the entry of every kernel.
    break_on_launch: bool = ["breakOnLaunch"];
    /// What happens when a CUDA or HIP call fails: `stop`, `ignore` (it warns and goes on) or `hide`. HIP needs ROCm 10.1.
    on_api_error: Option<String> = ["onAPIError"];
    /// The gdbserver runs with `--multi`: start `program` there, or attach to `processId`.
    use_extended_remote: bool = ["useExtendedRemote"];
    /// Commands to run once the gdbserver is connected.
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
    /// Also returns the warnings for the user.
    pub fn parse(arguments: &Value) -> Result<(Self, Vec<String>)> {
        let mut keys = Keys::default();
        keys.read("", arguments.as_object().ok_or_else(|| error!("The launch configuration must be an object"))?)?;
        let Keys { config, route, mut warnings } = keys;
        let config = route.apply_to(config)?;
        config.refuse_unusable_redirects()?;
        warnings.extend(super::shell_syntax::warning(&config));
        Ok((config, warnings))
    }

    pub fn process_id(&self) -> Option<u32> {
        if let Debuggee::Process(pid) = self.debuggee { Some(pid) } else { None }
    }

    pub fn dump(&self) -> Option<&Path> {
        if let Debuggee::Dump(path) = &self.debuggee { Some(path) } else { None }
    }

    /// Whether the program is on this machine, and so has the adapter's files, variables and processes.
    pub fn is_local(&self) -> bool {
        self.host == Host::Local && self.server.is_none()
    }

    /// Whether something other than `program` says what to debug.
    pub fn names_target(&self) -> bool {
        !self.starts_program() || self.custom_launch_commands.is_some()
    }

    pub(super) fn debugger_role(&self) -> Role {
        match self.debuggee {
            Debuggee::Process(_) => Role::Attached,
            _ if self.starts_program() => Role::Parent,
            _ => Role::Reader,
        }
    }

    /// The kind of terminal that the editor should open, if any.
    pub fn terminal(&self) -> Option<Console> {
        self.console.or(self.external_console.then_some(Console::External)).filter(|kind| *kind != Console::Internal)
    }

    /// Whether the adapter itself starts a program, and not a server.
    pub fn starts_program(&self) -> bool {
        self.debuggee == Debuggee::Program && self.server.is_none()
    }

    /// A short name for what is debugged.
    pub fn title(&self) -> String {
        let name =
            self.program.as_ref().and_then(|program| program.file_name()).map(|name| name.to_string_lossy().into());
        name.or(self.process_id().map(|pid| format!("process {pid}")))
            .or(self.server.clone())
            .unwrap_or("program".into())
    }

    pub fn sources(&self) -> Sources {
        let sources = Sources::new(self.directory(), &self.source_file_map.0).with_remote(self.remote_copies());
        if let Some(program) = self.program.as_ref().filter(|_| self.is_local()) {
            sources.learn_spelling(&self.directory().join(program));
        }
        // Where the two disagree, `cwd` is more likely the workspace.
        if self.cwd.is_some() {
            sources.learn_spelling(&self.directory());
        }
        if self.dump().is_some() || self.sanitizer_report.is_some() { sources.searching() } else { sources }
    }

    fn remote_copies(&self) -> Option<RemoteCopies> {
        let (program, arguments) = match &self.host {
            Host::Pipe(transport) => (Some(&transport.program), &transport.arguments[..]),
            _ => (None, &[][..]),
        };
        // These name the copies' folder, in which users keep breakpoints.
        RemoteCopies::new((program, arguments, &self.server)).filter(|_| !self.is_local())
    }

    /// `cwd`, made absolute.
    pub fn directory(&self) -> PathBuf {
        let own = std::env::current_dir().unwrap_or_else(|_| "/".into());
        self.cwd.as_ref().map_or(own.clone(), |cwd| own.join(cwd))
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
        assert!(matches!(config.host, Host::Pipe(_)));
        assert_eq!(config.host, Config::parse(&json!({"pipeProgram": "ssh"})).unwrap().0.host);
        assert!(matches!(&warnings[..], [only] if only.ends_with("`pipeTransport.pipeArgs`?")), "{warnings:?}");
    }

    #[test]
    fn remote_copies_keep_their_folder() {
        let config = Config::parse(&json!({"pipeProgram": "ssh", "pipeArgs": ["n1"]})).unwrap().0;
        let copy = dirs::cache_dir().unwrap().join("gpusan-dap/remote/747b00c38e574bac/k.cu");
        assert_eq!(config.remote_copies().unwrap().original(&copy), Some("/k.cu".into()));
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
