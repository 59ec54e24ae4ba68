//! The report on each process, from its record and from a debugger of its own.

use crate::capture::{Cause, Record};
use crate::launch::Debuggee;
use crate::model::counted;
use crate::python;
use crate::sources::Sources;
use crate::triage::report::{Fault, Outcome, Place, Report};
use crate::triage::signals::Endings;
use crate::triage::{Options, complain, ending, look, scene};
use futures_util::{StreamExt, stream};
use std::num::NonZero;
use std::time::{Duration, Instant};

/// A debugger with a full GPU's dump takes gigabytes.
const MAX_DEBUGGERS: usize = 16;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
const BLOCKING_ADVICE: &str = "which can be later than the launch. To stop at the launch, set CUDA_LAUNCH_BLOCKING=1.";

pub struct Process {
    pub record: Record,
    pub report: Report,
}

fn width() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_DEBUGGERS)
}

/// Looks at the processes whose dumps will not tell all, while they live. Their records gain their hosts' stacks.
pub async fn attach_all(records: &mut [Record], options: &Options, endings: &Endings) -> Vec<Option<Report>> {
    let attach = async |record: &mut Record| {
        let mut config = options.config(Debuggee::Process(record.pid?));
        config.debugger_path = Some(record.attach_with.take()?);
        let report = look(config, options, endings).await;
        let host = report.stacks.iter().find(|stack| stack.lane.is_none() && record.python.is_empty());
        let frame = |Place { function, file, line, .. }: Place| python::Frame {
            function: function.unwrap_or("??".into()),
            file: file.unwrap_or_default(),
            line,
        };
        record.native = host.iter().flat_map(|stack| &stack.frames).map(|it| frame(it.place.clone())).collect();
        Some(report)
    };
    stream::iter(records).map(|record| Box::pin(attach(record))).buffered(width()).collect().await
}

/// Each record comes with what attaching to its process has shown, if that was done.
pub async fn read_all(
    records: impl ExactSizeIterator<Item = (Record, Option<Report>)>,
    options: &Options,
    endings: &Endings,
) -> Vec<Process> {
    let sources = Sources::new(std::env::current_dir().unwrap_or_default(), &[]).searching();
    let (total, mut all, mut last_told) = (records.len(), Vec::new(), Instant::now());
    let start = |(record, attached)| Box::pin(read(record, attached, options, endings, &sources));
    let mut reading = stream::iter(records).map(start).buffer_unordered(width());
    while let Some(process) = reading.next().await {
        all.push(process);
        if all.len() < total && (last_told.elapsed() > PROGRESS_INTERVAL || all.len() == 1) && total > MAX_DEBUGGERS {
            complain(&format!("Read {} of {}.", all.len(), counted(total, "dump")));
            last_told = Instant::now();
        }
    }
    all
}

async fn read(
    record: Record,
    attached: Option<Report>,
    options: &Options,
    endings: &Endings,
    sources: &Sources,
) -> Process {
    let running = record.pid.filter(|pid| options.pid.contains(pid) && record.cause == Cause::Asked);
    let mut report = match (record.dump.clone().map(Debuggee::Dump).or(running.map(Debuggee::Process)), attached) {
        (Some(debuggee), attached) => {
            let mut report = look(options.config(debuggee), options, endings).await;
            if let Some(attached) = attached {
                report.notes.extend((attached.outcome == Outcome::Error).then_some(attached.summary));
                report.stacks.extend(attached.stacks);
                report.host_threads = attached.host_threads;
            }
            report
        }
        (None, attached) => attached.unwrap_or_default(),
    };
    (report.pid, report.rank, report.host) = (record.pid, record.rank, record.host.clone().unwrap_or_default());
    report.dump = record.dump.as_ref().map(|dump| dump.display().to_string());
    report.python = record.python.iter().map(|frame| scene::place(&frame.location(), sources)).collect();
    report.notes.splice(..0, record.notes.iter().cloned());
    judge(&record, &mut report);
    Process { record, report }
}

/// The debugger knows only what the dump holds, and not why it was taken.
fn judge(record: &Record, report: &mut Report) {
    if matches!(report.outcome, Outcome::Error | Outcome::Unknown) && record.cause != Cause::Asked {
        report.notes.extend(Some(report.summary.clone()).filter(|why| !why.is_empty()));
    }
    let own = python::own_frame(&record.python).map(python::Frame::location);
    let in_python = own.as_ref().map(|own| format!("Python is at {own}.")).unwrap_or_default();
    let whereabouts = format!("{} {in_python}", scene::who_waits(report));
    match record.cause {
        _ if report.outcome == Outcome::Fault => {}
        Cause::Fault => {
            let meaning = "Its GPU's runtime began a dump, which it does at a fault. The dump does not show it.";
            report.fault = Some(Fault { name: "GPU fault".into(), meaning: meaning.into(), ..ending::in_no_thread() });
            report.set_verdict(Outcome::Fault, meaning.into());
        }
        Cause::Hang => report.set_verdict(Outcome::Hang, format!("It was still running. {}", whereabouts.trim())),
        Cause::Interrupted => report.set_verdict(Outcome::Interrupted, format!("It was ended. {}", whereabouts.trim())),
        Cause::Ended => report.set_verdict(Outcome::Unknown, "It had ended before the others were looked at.".into()),
        Cause::Asked => report.set_verdict(report.outcome, format!("{} {in_python}", report.summary)),
    }
    if report.outcome != Outcome::Fault {
        return;
    }
    // A launch does not wait for a fault that comes after its warp has ended, nor for a graph.
    let has_wave = report.fault.as_ref().is_some_and(|fault| fault.wave.is_some());
    let names_graph = |top: &Place| top.source.as_ref().is_some_and(|line| line.to_lowercase().contains("graph."));
    report.python_is_launch = record.is_at_launch && has_wave && !report.python.first().is_some_and(names_graph);
    let mut printed: Vec<_> = record.printed.iter().map(|printed| format!("The job printed {printed}")).collect();
    // Other errors may have followed from a fault that the dump explains.
    if has_wave && report.fault.as_ref().is_some_and(|fault| !fault.meaning.contains("Assert")) {
        report.notes.append(&mut printed);
    }
    let host = own.map(|own| match report.python_is_launch {
        true => format!("The kernel was launched from {own}."),
        false => format!("Python was at {own}, {BLOCKING_ADVICE}"),
    });
    report.summary = [report.summary.clone()].into_iter().chain(printed).chain(host).collect::<Vec<_>>().join("\n");
}
