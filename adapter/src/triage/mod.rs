//! `gpusan-dap triage`: what a batch job prints when a kernel dies or hangs.

mod children;
mod ending;
mod evaluate;
mod front;
mod job;
mod options;
mod report;
mod scene;
mod signals;
mod text;
mod watch;

pub use options::Options;
pub use signals::outlive_launcher;

use crate::binary::Dump;
use crate::capture::{self, Record};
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
use job::Job;
use report::{Evaluated, Outcome, Report};
use signals::Endings;
use std::io::{Write, stderr, stdout};
use std::path::Path;
use std::process::ExitCode;
use std::rc::Rc;
use tokio::sync::mpsc;
use watch::{End, Watch};

pub async fn run(options: Options) -> ExitCode {
    crate::key::spell_as_options();
    let (endings, pending) = (Endings::listen(), Report::new());
    let file = options.output_file(pending.rank, &pending.host);
    // An old report must not stand for this run, and a path that cannot be written must fail before it.
    let Ok(output) = file.as_deref().map(open_output).transpose() else { return ExitCode::from(2) };
    let print = |report: &Report| if options.json { report.json() } else { text::render(report) };
    let is_regular = output.as_ref().is_some_and(|(file, _)| file.is_regular());
    if is_regular && !deliver(&pending, print(&pending), options.json, output.as_ref()) {
        return ExitCode::from(2);
    }
    let conclude = |report: &Report, text: String| {
        let is_delivered = deliver(report, text, options.json, output.as_ref());
        match &file {
            Some(file) if report.outcome != Outcome::Clean => {
                complain(&format!("{} The report is in {}.", report.headline(), file.display()))
            }
            None if report.outcome == Outcome::Error && options.json => complain(&report.summary),
            _ => {}
        }
        ExitCode::from(if is_delivered { report.outcome.exit_status() } else { 2 })
    };
    let Some(debuggee) = options.only_debuggee() else {
        let job = supervisor::run(Box::pin(job::examine(&options, &endings))).await.unwrap_or_else(|cause| {
            Job::of_none(Report { outcome: Outcome::Error, summary: cause.to_string(), ..pending })
        });
        return conclude(&job.whole, if options.json { job.json() } else { job.text() });
    };
    let mut session = Session::new(options.config(debuggee), &options);
    let examined = supervisor::run(Box::pin(examine(&mut session, &options, &endings))).await;
    session.sum_up(examined, &options);
    // Before the program goes, since a launcher answers that by killing the job.
    let status = conclude(&session.report, print(&session.report));
    if session.report.outcome == Outcome::Clean {
        session.engine.lifecycle.spare_children();
    }
    session.engine.lifecycle.shut_down(None).await;
    status
}

/// One debugger, and what it has found so far.
struct Session {
    config: Config,
    engine: Engine,
    watch: Watch,
    report: Report,
}

impl Session {
    fn new(config: Config, options: &Options) -> Self {
        let (events, queued) = mpsc::unbounded_channel();
        let engine = Engine::new(Rc::new(front::Batch { events, reserves_stdout: options.reserves_stdout() }));
        Self { watch: Watch::new(queued, &config), config, engine, report: Report::new() }
    }

    fn sum_up(&mut self, examined: Result<()>, options: &Options) {
        let report = &mut self.report;
        if let Err(cause) = examined {
            report.set_verdict(Outcome::Error, cause.to_string());
        }
        self.watch.add_to(report);
        if let Some(children) = self.watch.children.take() {
            children.add_to(report);
        }
        report.notes.extend(self.engine.targets.sources().take_remarks());
        let unrun = options.eval.iter().skip(report.evaluated.len());
        report.evaluated.extend(unrun.map(|line| Evaluated::failed(line, "There was no stop to run it at.")));
    }
}

/// The report on a dump, or on a process, which then runs on.
async fn look(config: Config, options: &Options, endings: &Endings) -> Report {
    let mut session = Session::new(config, options);
    let examined = Box::pin(examine(&mut session, options, endings)).await;
    session.sum_up(examined, options);
    session.engine.lifecycle.shut_down(None).await;
    session.report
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
fn deliver(report: &Report, text: String, as_json: bool, file: Option<&(OutputFile, &Path)>) -> bool {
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

/// Launches the program, opens the dump or attaches, and fills in the report.
async fn examine(session: &mut Session, options: &Options, endings: &Endings) -> Result<()> {
    let Session { config, engine, watch, report } = session;
    let turn = engine.turn().await;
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
        let misses = |debugger: &Debugger| vendor_of(config, debugger).is_some_and(|it| debugger.vendor() != Some(it));
        debugger.as_deref().is_some_and(misses)
    };
    let end = watch.run(engine, options, endings).await?;
    let has_stopped = matches!(end, End::Stopped(_) | End::Halted(..));
    match end {
        End::Stopped(stop) => report_stop(&stop, config, is_blind, &sources, report).await,
        End::Halted(stop, halt) => {
            scene::describe(&stop, false, &sources, report).await;
            report.set_verdict(halt.outcome, format!("{} {}", halt.why, scene::who_waits(report)));
        }
        End::Abandoned(halt) => {
            report.set_verdict(halt.outcome, format!("{} It was under the sanitizer, which is slow.", halt.why));
        }
        End::Exited(code) => ending::report_exit(code, watch, is_blind(), report),
    }
    if let Some(pid) = watch.pid.filter(|_| has_stopped) {
        let mut record = Record::default();
        record.read_python(pid).await;
        report.python = record.python.iter().map(|frame| scene::place(&frame.location(), &sources)).collect();
        report.notes.append(&mut record.notes);
    }
    if has_stopped {
        report.evaluated = evaluate::run(engine, &options.eval).await;
    }
    if let Some(check) = &watch.check {
        ending::report_check(check, options.checks_without_input(), &sources, report);
    }
    Ok(())
}

async fn report_stop(
    stop: &Stop,
    config: &Config,
    is_blind: impl Fn() -> bool,
    sources: &Sources,
    report: &mut Report,
) {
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
        _ => {
            let running = config.process_id().map(|pid| format!("Process {pid} has no fault, and is left running."));
            let verdict = running.unwrap_or("The dump holds no fault.".into());
            report.set_verdict(Outcome::Clean, format!("{verdict} {}", scene::who_waits(report)));
        }
    }
}

/// The vendor whose device code the dump or the program holds.
fn vendor_of(config: &Config, debugger: &Debugger) -> Option<Vendor> {
    let directory = config.directory();
    match (debugger.local_dump.get(), &config.program) {
        _ if config.process_id().is_some() => capture::context_of(config.process_id()?),
        (Some(dump), _) => Dump::read(dump).ok()?.vendor,
        (None, named) => Program::find(named.as_ref()?, &directory, None).ok()?.vendor(),
    }
}
