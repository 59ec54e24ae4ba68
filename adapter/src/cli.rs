//! The command line.

use crate::sources::Sources;
use clap::{CommandFactory, Parser, Subcommand};
use gpusan_reports::{Format, Outcome, run_report};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// A debugger for GPU kernels that shows every lane of a warp or wavefront, with its registers and shared memory (LDS).
///
/// With no command, it is a Debug Adapter Protocol (DAP) server for your editor.
#[derive(Parser)]
#[command(name = "gpusan-dap", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    /// Serve DAP on standard input and output. This is the default.
    #[arg(long)]
    stdio: bool,
    /// Lends this terminal to the program of the session that listens at SOCKET. Editors run it for `runInTerminal`.
    #[arg(long, hide = true, value_name = "SOCKET")]
    lend_terminal: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Check this machine, and a program's build, and say how to fix each problem. Exits 1 if a check fails.
    Doctor(crate::doctor::Options),
    /// Print the findings in a sanitizer's log, a crashed job's output or dmesg. Exits 0 with none, 1 with some, 2 on an error.
    Report {
        /// The log, or - for standard input.
        file: PathBuf,
        /// Print JSON.
        #[arg(long)]
        json: bool,
        /// Print SARIF 2.1.0, for code scanning.
        #[arg(long, conflicts_with = "json")]
        sarif: bool,
    },
    /// Explain a crash or a hang, from a program, a whole job or a core dump. Exits 0 with no fault, 1 with a fault or
    /// a hang, 2 if it cannot tell.
    Triage(crate::triage::Options),
    /// Print a working configuration for an editor.
    Setup(crate::setup::Options),
    /// Print a shell's completions for this program.
    Completions { shell: clap_complete::Shell },
}

/// Runs `gpusan-dap` with this process's arguments.
pub fn main() -> ExitCode {
    if let Some(code) = run_as_helper() {
        return code;
    }
    let arguments = Arguments::parse();
    if let Some(socket) = arguments.lend_terminal {
        return crate::launch::lend_terminal(&socket);
    }
    match arguments.command {
        None => block_on(crate::session::serve()),
        Some(Command::Doctor(options)) => block_on(crate::doctor::run(options)),
        Some(Command::Report { file, json: true, .. }) => report(&file, Format::Json),
        Some(Command::Report { file, sarif: true, .. }) => report(&file, Format::Sarif),
        Some(Command::Report { file, .. }) => report(&file, Format::Human),
        Some(Command::Triage(options)) => {
            crate::triage::outlive_launcher().unwrap_or_else(|| block_on(crate::triage::run(options)))
        }
        Some(Command::Setup(options)) => crate::setup::run(&options),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "gpusan-dap", &mut script);
            crate::setup::print(&script)
        }
    }
}

/// The parts that this executable plays for itself. Their arguments are another program's, and are not parsed.
fn run_as_helper() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1);
    Some(match words.next()?.to_str()? {
        crate::launch::handover::FLAG => crate::launch::handover::take_over(words.collect()),
        crate::launch::mpi::stub::FLAG => block_on(crate::launch::mpi::stub::run(words.collect())),
        crate::launch::mpi::RELAY_FLAG => crate::launch::mpi::relay(words.next()),
        _ => return None,
    })
}

fn report(log: &Path, format: Format) -> ExitCode {
    let sources = Sources::new(std::env::current_dir().unwrap_or_default(), &[]).searching();
    let resolve = |file: &str| sources.local_file(file);
    let out = std::io::stdout().lock();
    let has_colour = out.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let outcome = run_report(log, format, has_colour, &resolve, out);
    let failure = if let Outcome::Failed(why) = &outcome { Some(why.clone()) } else { None };
    for remark in sources.take_remarks().into_iter().chain(failure) {
        eprintln!("gpusan-dap: {}", gpusan_reports::render::printable(&remark));
    }
    ExitCode::from(outcome.exit_status())
}

fn block_on(task: impl Future<Output = ExitCode>) -> ExitCode {
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let code = tokio::task::LocalSet::new().block_on(&runtime, task);
            // A read of standard input cannot be cancelled, so do not wait for it.
            runtime.shutdown_background();
            code
        }
        Err(cause) => {
            eprintln!("gpusan-dap: cannot start: {cause}");
            ExitCode::from(2)
        }
    }
}
