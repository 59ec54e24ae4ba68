//! All of `gpusan-dap report` but its arguments.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::render::{self, Resolver};
use crate::{Report, parse};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Human,
    Json,
    Sarif,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    Clean,
    Findings,
    /// What to tell the user on standard error.
    Failed(String),
}

impl Outcome {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::Findings => 1,
            Self::Failed(_) => 2,
        }
    }
}

/// Reads the log at `input`, or standard input for `-`, and writes its report. Only `Format::Human` has colour.
pub fn run_report(input: &Path, format: Format, colour: bool, resolve: Resolver<'_>, out: impl Write) -> Outcome {
    let is_stdin = input == Path::new("-");
    let report = match if is_stdin { parse(io::stdin().lock()) } else { File::open(input).and_then(parse) } {
        Ok(report) => report,
        Err(error) => {
            let name = if is_stdin { "standard input".into() } else { input.to_string_lossy() };
            return Outcome::Failed(render::printable(&format!("cannot read {name}: {error}")));
        }
    };
    match write(&report, format, colour, resolve, BufWriter::new(out)) {
        // A reader such as `head` may stop early, and that does not change the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Outcome::Failed(format!("cannot write the report: {error}"))
        }
        _ if report.findings.is_empty() => Outcome::Clean,
        _ => Outcome::Findings,
    }
}

fn write(report: &Report, format: Format, colour: bool, resolve: Resolver<'_>, mut out: impl Write) -> io::Result<()> {
    match format {
        Format::Human => render::write_human(report, colour, resolve, &mut out),
        Format::Json => render::write_json(report, &mut out),
        Format::Sarif => render::write_sarif(report, resolve, &mut out),
    }?;
    out.flush()
}
