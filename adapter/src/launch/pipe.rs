//! `pipeTransport`: a debugger on another machine, or in a container or a job.
//!
//! Transports differ in whether they split or quote their command, so that is the one word `sh`, and the rest goes
//! to its standard input.

use super::route::Transport;
use super::{Config, Program, Terminal, redirects};
use crate::Result;
use crate::debugger::Invocation;
use crate::mi::{Process, Role};
use crate::os::descendants::{self, Mark};
use crate::os::{CommandLine, shell_word, streams::read_line};
use crate::vendor::{self, Vendor};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::io::AsyncWriteExt;

const FUNCTIONS: &str = include_str!("pipe.sh");
const REMOTE_COMMAND: &str = "sh";
const PLACEHOLDER: &str = "${debuggerCommand}";
const MAX_GREETING_LINE: u64 = 4096;
/// How often the user hears that the remote machine has not answered. A job can wait in a queue for any time.
const REMINDER: Duration = Duration::from_secs(5);

pub struct Remote {
    pub process: Process,
    /// The transport's standard error, which carries the program's output.
    pub output: Terminal,
    pub terminal: Option<PathBuf>,
    pub shell: Option<String>,
}

pub async fn start_debugger(
    config: &Config,
    transport: &Transport,
    own_arguments: &[&str],
    say: impl Fn(String),
) -> Result<Remote> {
    let named = config.debugger_path.as_ref().map(|path| path.to_string_lossy().into_owned());
    let choice = match transport.debugger.as_ref().or(named.as_ref()) {
        // cppdbg passes it to the shell, so it can be several words, such as `sudo gdb`.
        Some(named) => {
            let words = shell_words::split(named).unwrap_or_default();
            format!(
                "choose {}; set -- {}; [ -z \"$debugger\" ] || set -- \"$debugger\"",
                shell_word(named),
                quote(words)
            )
        }
        None => format!("{}set -- \"${{debugger:-gdb}}\"", candidates()),
    };
    let arguments = quote(own_arguments.iter().copied().chain(config.debugger_arguments.0.iter().map(String::as_str)));
    let script = format!("{choice}\ntell shell \"$SHELL\"; export SHELL=/bin/sh; become \"$@\" {arguments}");
    start(config, transport, &script, say).await
}

/// Runs the program with no debugger.
pub async fn start_program(
    config: &Config,
    transport: &Transport,
    program: &Path,
    how: &Invocation,
    say: impl Fn(String),
) -> Result<Remote> {
    let variables: std::collections::BTreeMap<_, _> = how.environment.iter().cloned().collect();
    let removed = variables.iter().filter(|(_, value)| value.is_none()).flat_map(|(name, _)| ["-u", name]);
    let added = variables.iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?)));
    let streams = how.redirects.shell_words().join(" ");
    let redirect = shell_word(&format!(r#"[ -z "$1" ] || exec 2>"$1"; shift; exec "$@" </dev/null >&2 {streams}"#));
    // `env` takes a path with `=` for one more variable. `nice` only passes it on, and unlike a shell drops none.
    let script = format!(
        "program={}; [ ! -f \"./$program\" ] || program=./$program\n\
         set --; case $program in *=*) set -- \"$(command -v nice)\" -n 0 ;; esac\n\
         become /bin/sh -c {redirect} sh \"$terminal\" env {} -- {} \"$@\" \"$program\" {}",
        shell_word(&Program::remote(program).path.to_string_lossy()),
        quote(removed),
        quote(added),
        quote(&how.arguments),
    );
    start(config, transport, &script, say).await
}

/// Shell lines that choose the debugger for the machine's GPU, and else any.
fn candidates() -> String {
    let places = |vendor: Option<Vendor>| {
        let name = vendor::debugger_name(vendor);
        let roots = vendor.map(Vendor::facts).into_iter().flat_map(|facts| {
            let named = facts.root_variables.iter().map(|name| format!("\"${{{name}:-/nonexistent}}\""));
            named.chain(facts.roots.iter().map(|root| root.to_string()))
        });
        roots.fold(format!("choose {name}"), |line, root| format!("{line} {root}/bin/{name}"))
    };
    let for_gpu =
        vendor::by_driver().map(|(vendor, driver)| format!("[ ! -e {driver} ] || {}\n", places(Some(vendor))));
    for_gpu.chain(vendor::DEBUGGERS.map(|vendor| places(vendor) + "\n")).collect()
}

fn quote(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

async fn start(config: &Config, transport: &Transport, last_lines: &str, say: impl Fn(String)) -> Result<Remote> {
    let role = config.debugger_role();
    let mut process = Process::start_transport(command_line(transport)?.command(), role)?;
    let mark = if role == Role::Parent { Mark::random().0.to_string() } else { String::new() };
    let output = Terminal::carried_by(process.stderr.take())?;
    let cwd = config.cwd.as_ref().map_or(String::new(), |cwd| {
        // `cd` gives `-` and CDPATH their own meanings.
        let cwd = shell_word(&Path::new(".").join(cwd).to_string_lossy());
        format!("cd {cwd} 2>/dev/null || tell elsewhere \"$PWD\"")
    });
    let checks = redirects::remote_checks(&config.redirects());
    // In braces, so that the shell has read all of it before it runs any.
    let script = format!(
        "{{\n{}{FUNCTIONS}\ndebugger= mark={mark} timeout={}\n{cwd}\n{checks}make_terminal\n{last_lines}\n}}\n",
        descendants::SHELL_FUNCTIONS,
        role.exit_timeout().as_secs()
    );
    let _ = process.stdin.write_all(script.as_bytes()).await;
    let mut remote = Remote { process, output, terminal: None, shell: None };
    let name = remote.process.name.clone();
    let Some(told) = greeting(&mut remote, &say).await else {
        let status = tokio::time::timeout(Duration::from_secs(1), remote.process.group.leader.wait()).await;
        let status =
            status.ok().and_then(Result::ok).map_or("it closed its output".into(), |status| status.to_string());
        fail!("{}", format!("`pipeProgram` {name} ended ({status}).\n{}", remote.output.read_rest()).trim_end());
    };
    for (key, value) in told.into_iter().filter(|(_, value)| !value.is_empty()) {
        match key.as_str() {
            "terminal" => remote.terminal = Some(value.into()),
            "shell" => remote.shell = Some(value),
            "elsewhere" => say(format!("`cwd` does not exist on the remote machine, so the program runs in {value}.")),
            "refused" => fail!("On the remote machine, {value}"),
            "ready" => remote.process.name = format!("{value} (through {name})"),
            _ => {}
        }
    }
    // What came so far is the transport's or a login script's, not the program's.
    if let Some(text) = remote.output.read_now() {
        say(text.trim_end().into());
    }
    let _ = remote.process.stdin.write_all(b"\n").await;
    Ok(remote)
}

/// What the script tells, up to `ready` or `refused`. `None` if the transport ends first.
async fn greeting(remote: &mut Remote, say: &impl Fn(String)) -> Option<Vec<(String, String)>> {
    let (stdout, name, output) = (&mut remote.process.stdout, &remote.process.name, &remote.output);
    let mut reading = std::pin::pin!(async {
        let mut told: Vec<(String, String)> = Vec::new();
        while told.last().is_none_or(|(key, _)| key != "ready" && key != "refused") {
            let line = String::from_utf8_lossy(&read_line(stdout, MAX_GREETING_LINE).await?).into_owned();
            tracing::info!(target: "mi", "<- {line}");
            let pair = line.trim_end().strip_prefix("gpusan-dap:").and_then(|pair| pair.split_once('='));
            told.extend(pair.map(|(key, value)| (key.into(), value.into())));
        }
        Some(told)
    });
    let mut reminder = Some(format!("Waiting for {name} to start a shell. It cannot ask for a password here."));
    loop {
        match tokio::time::timeout(REMINDER, &mut reading).await {
            Ok(told) => return told,
            Err(_) => {
                for text in reminder.take().into_iter().chain(output.read_now()) {
                    say(text.trim_end().into());
                }
            }
        }
    }
}

fn command_line(transport: &Transport) -> Result<CommandLine> {
    let Transport { program: named, directory, environment, .. } = transport.clone();
    if let Some(missing) = directory.as_ref().filter(|folder| !folder.is_dir()) {
        fail!("`pipeCwd` {} is not a folder", missing.display());
    }
    let folders = environment.iter().rfind(|(name, _)| name == "PATH").and_then(|(_, value)| value.clone());
    let folders = folders.map(Into::into).or(std::env::var_os("PATH"));
    let start = std::path::absolute(directory.as_deref().unwrap_or(Path::new("."))).unwrap_or_default();
    let program = which::which_in(&named, folders, start)
        .map_err(|_| error!("`pipeProgram` {} does not exist or cannot be run", named.display()))?;
    Ok(CommandLine { program, arguments: transport_arguments(transport)?, environment, directory })
}

fn transport_arguments(transport: &Transport) -> Result<Vec<String>> {
    let given = &transport.arguments;
    let mut words = match transport.splits_arguments {
        true => shell_words::split(&given.join(" ")).map_err(|_| error!("A quote in `pipeArgs` is not closed"))?,
        false => given.iter().filter(|word| !word.is_empty()).cloned().collect(),
    };
    if !words.iter().any(|word| word.contains(PLACEHOLDER)) {
        words.push(PLACEHOLDER.into());
    }
    Ok(words.iter().map(|word| word.replace(PLACEHOLDER, REMOTE_COMMAND)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    #[test]
    fn the_command_goes_where_cppdbg_puts_it() {
        let arguments = |pipe: Value| {
            let host = Config::parse(&json!({"pipeProgram": "ssh", "pipeTransport": pipe})).unwrap().0.host;
            let crate::launch::Host::Pipe(transport) = host else { panic!("{host:?}") };
            transport_arguments(&transport).unwrap()
        };
        assert_eq!(arguments(json!({"pipeArgs": ["my host", ""]})), ["my host", "sh"]);
        assert_eq!(arguments(json!({"pipeArgs": ["exec -i box"], "quoteArgs": false})), ["exec", "-i", "box", "sh"]);
        assert_eq!(arguments(json!({"pipeArgs": ["ml rocm; ${debuggerCommand}", "-v"]})), ["ml rocm; sh", "-v"]);
    }
}
