//! `cargo run -p gpusan-reports --example report -- [--json | --sarif] FILE`

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use gpusan_reports::{Format, Outcome, run_report};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (format, input) = match arguments.as_slice() {
        [input] => (Format::Human, input),
        [flag, input] if flag == "--json" => (Format::Json, input),
        [flag, input] if flag == "--sarif" => (Format::Sarif, input),
        _ => {
            eprintln!("usage: report [--json | --sarif] FILE");
            return ExitCode::from(2);
        }
    };
    let resolve = |path: &str| Some(PathBuf::from(path)).filter(|path| path.is_file());
    let outcome = run_report(Path::new(input), format, stdout().is_terminal(), &resolve, stdout().lock());
    if let Outcome::Failed(message) = &outcome {
        eprintln!("report: {message}");
    }
    ExitCode::from(outcome.exit_status())
}
