//! What the launcher starts in each rank's place.

use super::Identity;
use super::messages::{self, Arrival, EXIT_LINE, GREETING, MAX_LINE, Started, Wish};
use crate::Result;
use crate::launch::handover::{Handover, own_path};
use crate::launch::setting::Variables;
use crate::launch::setup::{Setup, Streams};
use crate::launch::{Config, Words};
use crate::mi::{INTERRUPT_LINE, Process, SPARE_LINE};
use crate::os::{signals::told_to_stop, streams::read_line};
use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use tempfile::TempDir;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};

pub const FLAG: &str = "--rank-stub";
/// The name by which other nodes reach this one, where that is not its own.
const HOST_VARIABLE: &str = "GPUSAN_DAP_HOST";
const ALL: &str = "all";
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// The words that go between the launcher's and the program's. No `ranks` means all.
pub(super) fn command(folder: &Path, ranks: &[u32]) -> Result<Vec<String>> {
    let listed = ranks.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let ranks = if ranks.is_empty() { ALL.into() } else { listed };
    Ok(vec![own_path()?.to_string_lossy().into(), FLAG.into(), folder.to_string_lossy().into(), ranks])
}

pub async fn run(words: Vec<OsString>) -> ExitCode {
    let [folder, ranks, program, arguments @ ..] = &words[..] else {
        eprintln!("gpusan-dap: {FLAG} is for its own use");
        return ExitCode::from(2);
    };
    let (folder, ranks, identity) = (Path::new(folder), ranks.to_string_lossy(), Identity::own());
    let Some(rank) = identity.map(|identity| identity.rank) else {
        arrive(folder, None, None);
        return ExitCode::FAILURE;
    };
    if ranks != ALL && !ranks.split(',').any(|wanted| wanted.parse() == Ok(rank)) {
        if rank == 0 {
            arrive(folder, identity, None);
        }
        let cause = Command::new(program).args(arguments).exec();
        eprintln!("gpusan-dap: cannot start {}: {cause}", program.display());
        return ExitCode::from(127);
    }
    let config = Config {
        program: Some(program.into()),
        arguments: Words(arguments.iter().map(|word| word.to_string_lossy().into()).collect()),
        ..Config::default()
    };
    let mut ending = std::pin::pin!(told_to_stop());
    let met = tokio::select! {
        biased;
        () = &mut ending => None,
        met = meet(folder, identity) => met,
    };
    let Some(adapter) = met else { return ExitCode::FAILURE };
    ExitCode::from(Box::pin(serve(adapter, config, ending)).await.unwrap_or(1))
}

fn named_host() -> Option<String> {
    std::env::var(HOST_VARIABLE).ok().filter(|name| !name.is_empty())
}

fn arrive(folder: &Path, identity: Option<Identity>, socket: Option<Result<PathBuf, String>>) {
    let own_name = || nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned();
    // An `mpirun` in an allocation passes on the name of the node that it runs on, so only srun's is believed.
    let slurms_name = || std::env::var("SLURMD_NODENAME").ok().filter(|_| Identity::is_sruns());
    let host = named_host().or_else(slurms_name).unwrap_or_else(own_name);
    let slurm_job = std::env::var("SLURM_JOB_ID").ok().and_then(|id| id.parse().ok());
    let line = messages::line(&Arrival { identity, host, slurm_job, socket });
    let tell =
        || std::os::unix::net::UnixStream::connect(messages::adapters_socket(folder))?.write_all(line.as_bytes());
    if named_host().is_some() || tell().is_err() {
        let _ = io::stderr().write_all((messages::mark(folder) + &line).as_bytes());
    }
}

async fn meet(folder: &Path, identity: Option<Identity>) -> Option<UnixStream> {
    let listen = || -> io::Result<(TempDir, PathBuf, UnixListener)> {
        let own = messages::private_folder()?;
        let path = own.path().join("rank");
        Ok((own, path.clone(), UnixListener::bind(path)?))
    };
    let listening = listen();
    let socket = listening.as_ref().map(|(_, path, _)| path.clone());
    arrive(folder, identity, Some(socket.map_err(|cause| format!("Cannot make a socket: {cause}"))));
    let (_own, _, listener) = listening.ok()?;
    Some(listener.accept().await.ok()?.0)
}

/// Returns the program's exit code, if the adapter tells it.
async fn serve(adapter: UnixStream, config: Config, ending: impl Future<Output = ()>) -> Option<u8> {
    let (input, mut output) = adapter.into_split();
    let (mut input, mut ending) = (BufReader::new(input), std::pin::pin!(ending));
    output.write_all(format!("\n{GREETING}\n").as_bytes()).await.ok()?;
    let wish = tokio::select! {
        wish = messages::read(&mut input) => wish?,
        () = &mut ending => return None,
    };
    let (process, started) = match start_debugger(config, wish).await {
        Ok((process, started)) => (Some(process), Ok(started)),
        Err(cause) => (None, Err(cause.to_string())),
    };
    output.write_all(messages::line(&started).as_bytes()).await.ok()?;
    let Process { mut group, mut stdin, mut stdout, stderr, .. } = process?;
    tokio::task::spawn_local(async { tokio::io::copy(&mut stderr?, &mut tokio::io::stderr()).await.ok() });
    let (exit_code, debugger) = (Cell::new(None), group.id.clone());
    let commands = async {
        while let Some(mut line) = read_line(&mut input, MAX_LINE).await {
            if line == INTERRUPT_LINE.as_bytes() {
                debugger.interrupt_debugger();
            } else if line == SPARE_LINE.as_bytes() {
                debugger.spare_descendants();
            } else if let Some(code) = line.strip_prefix(EXIT_LINE.as_bytes()) {
                exit_code.set(String::from_utf8_lossy(code).parse().ok());
            } else {
                line.push(b'\n');
                let _ = stdin.write_all(&line).await;
            }
        }
        drop(stdin);
    };
    let (mut is_told_to_end, mut replies) = (false, Box::pin(tokio::io::copy_buf(&mut stdout, &mut output)));
    let has_ended = tokio::select! {
        _ = &mut replies => true,
        () = commands => false,
        () = async { ending.await; is_told_to_end = true } => false,
    };
    // At the end of its input gdb exits, and takes the program along. Else dropping `group` kills it.
    let exit = async move {
        if !has_ended {
            let _ = replies.await;
        }
        group.leader.wait().await.ok()
    };
    // The adapter sees only the relay's end, which says nothing of why.
    let why = match tokio::time::timeout(EXIT_TIMEOUT, exit).await.ok().flatten() {
        _ if is_told_to_end => Some("The launcher is ending the job, as it does when any rank fails.".into()),
        status => status.filter(|status| !status.success()).map(|status| format!("The debugger has died ({status}).")),
    };
    if let Some(why) = why {
        let _ = tokio::time::timeout(EXIT_TIMEOUT, output.write_all(format!("\n{why}\n").as_bytes())).await;
    }
    exit_code.get()
}

async fn start_debugger(config: Config, wish: Wish) -> Result<(Process, Started)> {
    // The launcher has the last word, as it has for the ranks that just run.
    let inherited = |(name, value): (String, Option<String>)| (name.clone(), std::env::var(name).ok().or(value));
    let config = Config {
        debugger_path: wish.debugger,
        debugger_arguments: Words(wish.debugger_arguments),
        env: Variables(wish.environment.into_iter().map(inherited).collect()),
        ..config
    };
    for (name, value) in wish.debuggers_environment {
        // SAFETY: no other thread has been started.
        unsafe { value.map_or_else(|| std::env::remove_var(&name), |value| std::env::set_var(&name, value)) };
    }
    let (handover, warnings) = (Handover::new(io::stdout(), io::stderr())?, RefCell::new(Vec::new()));
    let warn = |text| warnings.borrow_mut().push(text);
    let (process, Setup { program, invocation, fallback_warning, .. }) =
        Setup::reach(&config, Streams::Inherited(&handover), &warn).await?;
    let started = Started {
        debugger: process.name.clone(),
        program: program.map(|program| program.path).unwrap_or_default(),
        arguments: invocation.arguments,
        directory: invocation.directory,
        environment: invocation.environment,
        handover,
        warnings: warnings.take(),
        fallback_warning,
    };
    Ok((process, started))
}
