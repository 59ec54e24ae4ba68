//! `gpusan-dap doctor`: what will work on this machine, and how to fix the rest.

mod amd;
mod ascend;
mod check;
mod debuggers;
mod devices;
mod distribution;
mod intel;
mod launch;
mod machine;
mod nvidia;
mod program;
mod self_test;
mod system;

pub use launch::explain_failure;

use crate::vendor::Vendor;
use check::Check;
use machine::Machine;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// As a shell reports SIGINT.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
pub struct Options {
    /// Also check how this program was built. It is read, and never run.
    #[arg(conflicts_with = "self_test")]
    program: Option<PathBuf>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    /// Compile a small kernel, debug it on the GPU, and compare what is shown with known answers.
    #[arg(long)]
    self_test: bool,
    /// The debugger for the self-test. By default, the one for this machine's GPU, or else rocgdb-emulate.
    #[arg(long, value_name = "PATH", requires = "self_test")]
    debugger: Option<PathBuf>,
    /// The hipcc or nvcc for the self-test.
    #[arg(long, value_name = "PATH", requires = "self_test")]
    compiler: Option<PathBuf>,
    /// Where the self-test saves its conversation with the debugger. Default: gpusan-self-test.mi.
    #[arg(long, value_name = "FILE", requires = "self_test")]
    recording: Option<PathBuf>,
    /// Look for /dev, /etc, /opt, /proc, /sys and /usr under this folder.
    #[arg(long, value_name = "FOLDER", default_value = "/", hide = true)]
    root: PathBuf,
}

pub async fn run(options: Options) -> ExitCode {
    let (machine, mut out) = (Machine::at(&options.root), std::io::stdout());
    let checks = if options.self_test {
        if std::io::stderr().is_terminal() {
            eprintln!("Compiling and debugging a few small kernels. This can take some minutes.");
        }
        // Dropping it ends its processes and removes its folder.
        tokio::select! {
            checks = self_test::run(&machine, &options) => checks,
            Ok(()) = tokio::signal::ctrl_c() => return ExitCode::from(INTERRUPTED),
        }
    } else {
        examine(&machine, &options).await
    };
    let text = match options.json {
        true => format!("{:#}\n", serde_json::json!({"checks": checks})),
        false => check::table(&checks, out.is_terminal() && machine::variable("NO_COLOR").is_none()),
    };
    // A closed pipe does not change the verdict.
    let _ = out.write_all(text.as_bytes());
    ExitCode::from(u8::from(checks.iter().any(Check::has_failed)))
}

async fn examine(machine: &Machine, options: &Options) -> Vec<Check> {
    let program = options.program.as_deref().map(program::Subject::read);
    let subject = program.as_ref().and_then(|program| program.as_ref().ok());
    let needs_device_asan = subject.is_some_and(program::Subject::has_rocm_asan);
    let (debuggers, amd, nvidia_gpus) = tokio::join!(
        debuggers::checks(machine, subject.and_then(|subject| subject.vendor)),
        amd::checks(machine, needs_device_asan),
        nvidia::Gpus::find(machine),
    );
    let mut checks = vec![system::describe(machine), system::ptrace(machine, false)];
    checks.extend([debuggers, amd, nvidia::checks(machine, &nvidia_gpus).await].concat());
    checks.extend([intel::checks(machine), ascend::checks(machine)].concat());
    match program {
        Some(Ok(subject)) => {
            checks.extend(subject.checks(machine, &[amd::gpus(machine), nvidia_gpus.targets].concat()))
        }
        Some(Err(failure)) => checks.push(failure),
        None => {}
    }
    checks
}
