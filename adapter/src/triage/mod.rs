//! `gpusan-dap triage`: what a batch job prints when a kernel dies or hangs. Knows neither DAP nor MI.

mod barrier;
mod options;
mod report;
mod scene;
mod signals;
mod text;
mod watch;

pub use options::Options;
pub use signals::outlive_launcher;

use crate::binary::Dump;
use crate::launch::handover::Handover;
use crate::launch::{self, Config, Launched, Program, Terminal};
use crate::model::StopReason;
use crate::os::OutputFile;
use crate::sanitizer::Plan;
use crate::sources::Sources;
use crate::stop::Stop;
use crate::{Error, Result, view};
use gpusan_reports::render::printable;
use report::{Outcome, Report};
use signals::Endings;
use std::io::{Write, stderr, stdout};
use std::path::Path;
use std::process::ExitCode;
use std::rc::Rc;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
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
    let launched = Box::pin(examine(&options, &endings, &mut report)).await.unwrap_or_else(|cause| {
        report.set_verdict(Outcome::Error, cause.to_string());
        None
    });
    // Before the program goes, since a launcher answers that by killing the job.
    let is_delivered = deliver(&report, options.json, output.as_ref());
    match &file {
        Some(file) if report.outcome != Outcome::Clean => {
            complain(&format!("{} The report is in {}.", report.headline(), file.display()))
        }
        None if report.outcome == Outcome::Error && options.json => complain(&report.summary),
        _ => {}
    }
    if let Some(launched) = launched {
        if report.outcome == Outcome::Clean {
            launched.spare_children();
        }
        launched.close(None).await;
    }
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

/// Fills in `report`, and returns what is left to close.
async fn examine(options: &Options, endings: &Endings, report: &mut Report) -> Result<Option<Launched>> {
    let plan = Plan::new(&options.config()).await?;
    let (config, sources) = (&plan.config, Rc::new(plan.config.sources()));
    report.notes.extend(plan.remarks.iter().cloned());
    // A sanitizer's report explains its stop, so it passes through here.
    let (terminal, errors) = plan.is_instrumented().then(Terminal::pipe).transpose()?.unzip();
    let errors: Box<dyn std::os::fd::AsFd> = errors.map_or(Box::new(stderr()), |errors| Box::new(errors));
    let handover = match options.json && options.output.is_none() {
        true => Handover::new(stderr(), errors)?,
        false => Handover::new(stdout(), errors)?,
    };
    let (notifier, notifications) = mpsc::unbounded_channel();
    let abandon: &CancellationToken = &endings.asked;
    let launched = launch::launch_inheriting(config, sources.clone(), &handover, terminal, notifier, abandon).await;
    let launched = launched.map_err(|cause| match cause {
        Error::Cancelled => error!("{} came before the debugger was ready.", endings.name()),
        other => crate::doctor::explain_failure(config, other),
    })?;
    report.debugger = Some(launched.target.debugger.name());
    plan.arm(&launched, &sources).await;
    let mut watch = Watch::new(notifications);
    match watch.run(&launched, options.timeout, endings).await {
        Ok(End::Stopped(stop)) => conclude_at(&stop, config, &launched, &sources, report).await,
        Ok(End::Halted { stop, outcome, why }) => {
            scene::describe(&stop, false, &sources, report).await;
            report.set_verdict(outcome, format!("{why} {}", scene::who_waits(report)));
        }
        Ok(End::Exited(code)) => conclude_exit(code, &watch, is_blind(config, &launched), report),
        Err(cause) => report.set_verdict(Outcome::Error, crate::doctor::explain_failure(config, cause).to_string()),
    }
    report.failed_calls.clone_from(&watch.failed_calls);
    report.notes.extend(watch.take_messages().into_iter().chain(sources.take_remarks()));
    Ok(Some(launched))
}

async fn conclude_at(stop: &Stop, config: &Config, launched: &Launched, sources: &Sources, report: &mut Report) {
    scene::describe(stop, matches!(stop.info.reason, StopReason::Fault(_)), sources, report).await;
    match &stop.info.reason {
        StopReason::Fault(fault) => {
            let mut summary = view::fault::explain(stop, fault).await;
            let described = scene::fault(stop, fault, sources).await;
            if stop.info.wave.is_none() {
                let joint = if fault.is_finding { "At" } else { "at" };
                summary += &format!(" {joint} {} in {}.", described.place.label, described.thread);
            }
            report.fault = Some(described);
            report.set_verdict(Outcome::Fault, summary);
        }
        _ if is_blind(config, launched) => {
            report.set_verdict(Outcome::Unknown, "The host has no fault, but this debugger cannot see the GPU.".into())
        }
        _ => report.set_verdict(Outcome::Clean, format!("The dump holds no fault. {}", scene::who_waits(report))),
    }
}

fn conclude_exit(code: Option<i32>, watch: &Watch, is_blind: bool, report: &mut Report) {
    report.exit_code = code;
    let Some(code) = code else {
        return report.set_verdict(Outcome::Unknown, "The debugger lost the program before it ended.".into());
    };
    let exited = format!("The program exited with {code}");
    let calls = &watch.failed_calls;
    let (outcome, summary) = match (&watch.failed_launch, calls.first()) {
        (Some(launch), _) => (Outcome::Fault, format!("A kernel did not run: {launch}. {exited}.")),
        (None, Some(call)) => (Outcome::Unknown, format!("{exited}, but a call failed: {call}.")),
        _ if is_blind => (Outcome::Unknown, format!("{exited}, but this debugger cannot see faults in its kernels.")),
        _ if code != 0 => (Outcome::Failed, format!("{exited}, and the debugger saw no fault.")),
        _ => (Outcome::Clean, format!("No fault. {exited}.")),
    };
    report.set_verdict(outcome, summary);
}

/// Whether there is device code that the debugger does not know.
fn is_blind(config: &Config, launched: &Launched) -> bool {
    let directory = config.directory();
    let vendor = match (config.dump(), &config.program) {
        (Some(dump), _) => Dump::read(&directory.join(dump)).ok().and_then(|dump| dump.vendor),
        (None, Some(named)) => Program::find(named, &directory, None).ok().and_then(|program| program.vendor()),
        (None, None) => None,
    };
    vendor.is_some_and(|vendor| launched.target.debugger.vendor() != Some(vendor))
}
