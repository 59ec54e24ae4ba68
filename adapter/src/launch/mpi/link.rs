//! The way from the adapter to a rank's stub: a relay on the rank's node, which joins its own input and output to the
//! stub's socket.

use super::Waiting;
use super::messages::{self, Arrival, GREETING, MAX_LINE, Started, Wish};
use crate::Result;
use crate::debugger::Invocation;
use crate::launch::handover::own_path;
use crate::launch::setup::Setup;
use crate::launch::{Config, Program, Terminal};
use crate::mi::{Process, Role};
use crate::os::streams::{copy, read_line};
use crate::os::{CommandLine, shell_word};
use crate::target::{Notification, Notifier};
use std::ffi::OsString;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;
use tokio::io::AsyncWriteExt;

pub const RELAY_FLAG: &str = "--relay";
const HOST: &str = "${host}";
const JOB: &str = "${job}";
const SSH: &str = "ssh -T -oBatchMode=yes ${host}";
const SRUN: &str =
    "srun --overlap --jobid=${job} --nodelist=${host} --nodes=1 --ntasks=1 --mpi=none --unbuffered --quiet";
/// The debugger gets the adapter's own values of these.
const LOADERS_VARIABLES: [&str; 4] = ["LD_PRELOAD", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH"];
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) async fn open(config: &Config, rank: &Waiting, notifier: &Notifier) -> Result<(Process, Setup)> {
    let socket = rank.arrival.socket.clone().unwrap_or(Err("It has no socket".into()));
    let socket = socket.map_err(|why| error!("{why}"))?;
    let relay = [&own_path()?, Path::new(RELAY_FLAG), &socket].map(|word| word.to_string_lossy().into_owned());
    let words = if rank.is_here { relay.to_vec() } else { remote_shell(config, &rank.arrival)? };
    let line = CommandLine {
        program: words[0].clone().into(),
        arguments: words[1..].to_vec(),
        directory: Some(config.directory()),
        ..CommandLine::default()
    };
    let advice = if rank.is_here { "" } else { "\n`mpi.remoteShell` says how another node is reached." };
    let mut process = Process::start_transport(line.command(), Role::Parent).map_err(|why| error!("{why}{advice}"))?;
    if !rank.is_here {
        // Remote shells differ in how they quote a command, so that is the one word `sh`.
        let script = format!("exec {}\n", relay.map(|word| shell_word(&word)).join(" "));
        let _ = process.stdin.write_all(script.as_bytes()).await;
    }
    let wish = wish(config).await?;
    let started = match tokio::time::timeout(ANSWER_TIMEOUT, ask(&mut process, &wish)).await {
        Ok(Some(started)) => started.map_err(|why| error!("{why}"))?,
        failed => {
            let _ = tokio::time::timeout(Duration::from_secs(1), process.group.leader.wait()).await;
            let what = if failed.is_err() {
                format!("did not answer in {} s", ANSWER_TIMEOUT.as_secs())
            } else {
                "ended".into()
            };
            let said = Terminal::carried_by(process.stderr.take())?.read_rest();
            fail!("{}{advice}", format!("`{}` {what}.\n{said}", words.join(" ")).trim_end());
        }
    };
    let Started { debugger, program, arguments, directory, environment, handover, warnings, fallback_warning } =
        started;
    for warning in warnings {
        let _ = notifier.send(Notification::Message(warning + "\n"));
    }
    process.name = debugger;
    let setup = Setup {
        program: Some(Program::remote(&program)),
        dump: None,
        invocation: Invocation { arguments, directory, environment, ..Invocation::default() },
        terminal: None,
        handover: Some(handover),
        fallback_warning,
    };
    Ok((process, setup))
}

async fn wish(config: &Config) -> Result<Wish> {
    let environment = config.invocation().await?.environment;
    let changed = LOADERS_VARIABLES.into_iter().filter(|name| environment.iter().any(|(set, _)| set == name));
    Ok(Wish {
        debugger: config.debugger_path.clone(),
        debugger_arguments: config.debugger_arguments.0.clone(),
        debuggers_environment: changed.map(|name| (name.into(), std::env::var(name).ok())).collect(),
        environment,
    })
}

async fn ask(process: &mut Process, wish: &Wish) -> Option<Result<Started, String>> {
    while read_line(&mut process.stdout, MAX_LINE).await? != GREETING.as_bytes() {}
    process.stdin.write_all(messages::line(wish).as_bytes()).await.ok()?;
    messages::read(&mut process.stdout).await
}

/// The command that runs a shell on the rank's node.
fn remote_shell(config: &Config, Arrival { host, slurm_job, .. }: &Arrival) -> Result<Vec<String>> {
    // It came through the job's output, and must not become an option or a command.
    let is_plain = host.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-:".contains(letter));
    if !is_plain || host.is_empty() || host.starts_with('-') {
        fail!("{host:?} is no host name");
    }
    let mut words = config.mpi.as_ref().map(|mpi| mpi.remote_shell.clone()).unwrap_or_default();
    if words.is_empty() {
        words = if slurm_job.is_some() { SRUN } else { SSH }.split(' ').map(String::from).collect();
    } else if !words.iter().any(|word| word.contains(HOST)) {
        words.push(HOST.into());
    }
    let job = slurm_job.map(|job| job.to_string()).unwrap_or_default();
    Ok(words.iter().map(|word| word.replace(HOST, host).replace(JOB, &job)).chain(["sh".into()]).collect())
}

/// The relay.
pub fn relay(socket: Option<OsString>) -> ExitCode {
    let connect = || UnixStream::connect(socket.unwrap_or_default()).and_then(|stub| Ok((stub.try_clone()?, stub)));
    match connect() {
        Ok((commands, replies)) => {
            std::thread::spawn(move || {
                copy(io::stdin(), &commands);
                commands.shutdown(std::net::Shutdown::Write)
            });
            copy(replies, io::stdout());
            ExitCode::SUCCESS
        }
        Err(cause) => {
            eprintln!("gpusan-dap: the rank has gone, or this shell has another /tmp than the job: {cause}");
            ExitCode::from(2)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn shell(mpi: Value, host: &str, slurm_job: Option<u64>) -> Result<String> {
        let arrival = Arrival { identity: None, host: host.into(), slurm_job, socket: None };
        Ok(remote_shell(&Config::parse(&json!({"mpiLauncher": "mpirun", "mpi": mpi}))?.0, &arrival)?.join(" "))
    }

    #[test]
    fn another_node_is_reached_in_the_sites_own_way() {
        assert_eq!(shell(json!({}), "n7", None).unwrap(), "ssh -T -oBatchMode=yes n7 sh");
        assert!(shell(json!({}), "n7", Some(42)).unwrap().starts_with("srun --overlap --jobid=42 --nodelist=n7 "));
        assert_eq!(shell(json!({"remoteShell": "rsh -l me"}), "n7", Some(42)).unwrap(), "rsh -l me n7 sh");
        assert_eq!(shell(json!({"remoteShell": ["ssh", "${host}-ib"]}), "n7", None).unwrap(), "ssh n7-ib sh");
    }

    #[test]
    fn a_host_name_cannot_become_an_option() {
        for host in ["-oProxyCommand=x", "a b", "a;b", ""] {
            assert!(shell(json!({}), host, None).is_err(), "{host}");
        }
    }
}
