//! `gpusan-dap triage`: what a batch job prints when a kernel dies or hangs.

mod ending;
mod front;
mod options;
mod report;
mod scene;
mod signals;
mod text;
mod watch;

pub use options::Options;
pub use signals::outlive_launcher;

use crate::binary::Dump;
use crate::debugger::Debugger;
use crate::diagnose::fault;
use crate::engine::{Engine, supervisor};
use crate::launch::{Config, Program};
use crate::model::StopReason;
use crate::os::OutputFile;
use crate::sources::Sources;
use crate::stop::Stop;
use crate::vendor::Vendor;
use crate::{Error, Result};
use gpusan_reports::render::printable;
use report::{Outcome, Report};
use signals::Endings;
use std::io::{Write, stderr, stdout};
use std::path::Path;
use std::process::ExitCode;
use std::rc::Rc;
use tokio::sync::mpsc;
use watch::{End, Watch};

pub async fn run(options: Options) -> ExitCode {
    crate::key::spell_as_options();
    let (endings, mut report) = (Endings::listen(), Report::new());
    let file = options.output_file(report.rank, &report.host);
    // An old report must not stand for this run, and a path that cannot be written must fail before it.
    let Ok(output) = file.as_deref().map(open_output).transpose() else { return ExitCode::from(2) };
    if output.as_ref().is_some_and(|(file, _)| file.is_regular()) && !deliver(&report, options.json, output.as_ref()) {
        return ExitCode::from(2);
    }
    let (events, queued) = mpsc::unbounded_channel();
    let engine = Engine::new(Rc::new(front::Batch { events, reserves_stdout: options.json && file.is_none() }));
    let mut watch = Watch::new(queued);
    if let Err(cause) = supervisor::run(Box::pin(examine(&engine, &mut watch, &options, &endings, &mut report))).await {
        report.set_verdict(Outcome::Error, cause.to_string());
    }
    watch.add_to(&mut report);
    report.notes.extend(engine.targets.sources().take_remarks());
    // Before the program goes, since a launcher answers that by killing the job.
    let is_delivered = deliver(&report, options.json, output.as_ref());
    match &file {
        Some(file) if report.outcome != Outcome::Clean => {
            complain(&format!("{} The report is in {}.", report.headline(), file.display()))
        }
        None if report.outcome == Outcome::Error && options.json => complain(&report.summary),
        _ => {}
    }
    if report.outcome == Outcome::Clean {
        engine.lifecycle.spare_children();
    }
    engine.lifecycle.shut_down(None).await;
    ExitCode::from(if is_delivered { report.outcome.exit_status() } else { 2 })
}

fn complain(text: &str) {
    let lines: Vec<_> = text.lines().map(printable).collect();
    let _ = stderr().write_all(format!("gpusan-dap: {}\n", lines.join("\n")).as_bytes());
}

fn open_output(path: &Path) -> std::io::Result<(OutputFile, &Path)> {
    let opened = OutputFile::create(path).map(|file| (file, path));
    opened.inspect_err(|cause| complain(&format!("Cannot write the report to {}: {cause}", path.display())))
}

/// In one write, so that ranks which share an output do not mix their lines.
fn deliver(report: &Report, as_json: bool, file: Option<&(OutputFile, &Path)>) -> bool {
    let text = if as_json { report.json() } else { text::render(report) };
    let written = match file {
        Some((file, _)) => file.write(text),
        None if report.outcome == Outcome::Error && !as_json => {
            complain(&report.summary);
            Ok(())
        }
        None => stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush()),
    };
    let place = file.map_or("standard output".into(), |(_, path)| path.display().to_string());
    written.inspect_err(|cause| complain(&format!("Cannot write the report to {place}: {cause}"))).is_ok()
}

/// Launches the program or opens the dump, and fills in `report`.
async fn examine(
    engine: &Engine,
    watch: &mut Watch,
    options: &Options,
    endings: &Endings,
    report: &mut Report,
) -> Result<()> {
    let (config, turn) = (options.config(), engine.turn().await);
    match endings.asked.run_until_cancelled(Box::pin(engine.lifecycle.launch(config.clone()))).await {
        None | Some(Err(Error::Cancelled)) => fail!("{} came before the debugger was ready.", endings.name()),
        Some(launched) => launched?,
    };
    // Some sanitizers have no debugger.
    let debugger = engine.targets.get(engine.targets.current()).ok().map(|target| target.debugger.clone());
    let sources = engine.targets.sources();
    report.debugger = debugger.as_ref().map(|debugger| debugger.name());
    engine.lifecycle.allow_start().await?;
    drop(turn);
    // There may be device code that the debugger does not know.
    let is_blind = || {
        let misses = |debugger: &Debugger| vendor_of(&config, debugger).is_some_and(|it| debugger.vendor() != Some(it));
        debugger.as_deref().is_some_and(misses)
    };
    match watch.run(engine, options, endings).await? {
        End::Stopped(stop) => report_stop(&stop, is_blind, &sources, report).await,
        End::Halted(stop, halt) => {
            scene::describe(&stop, false, &sources, report).await;
            report.set_verdict(halt.outcome, format!("{} {}", halt.why, scene::who_waits(report)));
        }
        End::Abandoned(halt) => {
            report.set_verdict(halt.outcome, format!("{} It was under the sanitizer, which is slow.", halt.why));
        }
        End::Exited(code) => ending::report_exit(code, watch, is_blind(), report),
    }
    if let Some(check) = &watch.check {
        ending::report_check(check, options.checks_without_input(), &sources, report);
    }
    Ok(())
}

async fn report_stop(stop: &Stop, is_blind: impl Fn() -> bool, sources: &Sources, report: &mut Report) {
    scene::describe(stop, matches!(stop.info.reason, StopReason::Fault(_)), sources, report).await;
    match &stop.info.reason {
        StopReason::Fault(fault) => {
            let mut summary = fault::explain(stop, fault).await;
            let described = scene::fault(stop, fault, sources).await;
            if stop.info.wave.is_none() && !fault.is_orphan {
                let joint = if fault.is_finding { "At" } else { "at" };
                summary += &format!(" {joint} {} in {}.", described.place.label, described.thread);
            }
            report.fault = Some(described);
            report.set_verdict(Outcome::Fault, summary);
        }
        _ if is_blind() => {
            report.set_verdict(Outcome::Unknown, "The host has no fault, but this debugger cannot see the GPU.".into())
        }
        _ => report.set_verdict(Outcome::Clean, format!("The dump holds no fault. {}", scene::who_waits(report))),
    }
}

/// The vendor whose device code the dump or the program holds.
fn vendor_of(config: &Config, debugger: &Debugger) -> Option<Vendor> {
    let directory = config.directory();
    match (debugger.local_dump.get(), &config.program) {
        (Some(dump), _) => Dump::read(dump).ok()?.vendor,
        (None, named) => Program::find(named.as_ref()?, &directory, None).ok()?.vendor(),
    }
}
