//! `--capture`: runs the job until there is something to report.

use super::{Job, process};
use crate::Result;
use crate::capture::{Capture, Cause, Event, Patience, Remains, in_words};
use crate::sources::Sources;
use crate::triage::report::{Outcome, Report};
use crate::triage::signals::{self, Endings};
use crate::triage::{Options, complain, ending};
use futures_util::future::OptionFuture;

pub async fn run(options: &Options, endings: &Endings) -> Result<Job> {
    let mut capture = Capture::start(&options.capture_settings())?;
    capture.leader().into_iter().for_each(signals::forward_warnings);
    let (cause, why) = tokio::select! {
        biased;
        event = capture.next_event() => match event {
            Event::Fault => (Cause::Interrupted, String::new()),
            Event::Exited(code) => return Ok(after_exit(code, capture.end(&mut []).await)),
        },
        () = endings.asked.cancelled() => (Cause::Interrupted, format!("Ended by {} while it ran.", endings.name())),
        Some(()) = OptionFuture::from(options.timeout.map(tokio::time::sleep)) => {
            (Cause::Hang, format!("Hang: still running after {} s.", options.timeout.unwrap_or_default().as_secs_f64()))
        }
    };
    // Another signal cuts short the step that it comes in, and the report is still printed.
    let waiting = Endings::listen();
    let patience = Patience { timeout: options.dump_timeout, given_up: &waiting.asked, tell: &complain };
    let mut records = capture.collect(cause, patience).await;
    let attached = process::attach_all(&mut records, options, &waiting).await;
    let remains = capture.end(&mut records).await;
    let processes = process::read_all(records.into_iter().zip(attached), options, &Endings::listen()).await;
    let mut job = Job::new(processes, &why);
    if job.whole.outcome != Outcome::Fault {
        job.whole.outcome = if cause == Cause::Hang { Outcome::Hang } else { Outcome::Interrupted };
        add_other_witnesses(&remains, None, &mut job.whole);
    }
    job.whole.notes.extend(remains.notes);
    Ok(Job { folder: remains.folder, ..job })
}

fn after_exit(code: Option<i32>, remains: Remains) -> Job {
    let mut report = Report { exit_code: code, ..Report::new() };
    match code {
        Some(0) => report.set_verdict(Outcome::Clean, "No fault. The job exited with 0.".into()),
        Some(code) => report.set_verdict(Outcome::Failed, format!("The job exited with {code}, and left no dump.")),
        None => report.set_verdict(Outcome::Unknown, "The job's exit code was lost.".into()),
    }
    add_other_witnesses(&remains, code, &mut report);
    report.notes.extend(remains.notes);
    Job { folder: remains.folder, ..Job::of_none(report) }
}

/// Where no dump has a fault, the job's own output or the driver may still tell of one.
fn add_other_witnesses(remains: &Remains, code: Option<i32>, report: &mut Report) {
    let rest = code.map_or(report.summary.clone(), |code| format!("The job exited with {code}."));
    if let Some(finding) = remains.printed.iter().find(|finding| !finding.is_echo).or(remains.printed.first()) {
        let printed = format!("The job printed {}", in_words(finding));
        match report.outcome {
            // It may have been expected, as in a test.
            Outcome::Clean => report.set_verdict(Outcome::Unknown, format!("{printed} {rest}")),
            Outcome::Failed => {
                let sources = Sources::new(std::env::current_dir().unwrap_or_default(), &[]).searching();
                report.fault = Some(ending::of_finding(finding, &sources));
                report.set_verdict(Outcome::Fault, format!("{printed} {rest}"));
            }
            _ => report.notes.push(printed),
        }
    }
    ending::report_driver(remains.driver.as_ref(), &rest, report);
}
