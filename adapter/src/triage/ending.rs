//! The verdict on a program that the debugger did not stop at a fault. Others may have seen one.

use super::report::{Fault, Outcome, Report};
use super::scene;
use super::watch::Watch;
use crate::engine::Check;
use crate::model::Location;
use crate::sanitizer::{DriverVerdict, facts};
use crate::sources::Sources;
use gpusan_reports::Finding;

const MAX_FINDINGS: usize = 8;

pub fn report_exit(code: Option<i32>, watch: &Watch, is_blind: bool, report: &mut Report) {
    report.exit_code = code;
    let (outcome, summary) = match (code, &watch.failure) {
        (Some(code), _) => by_exit(code, watch, is_blind),
        (None, Some(why)) => (Outcome::Error, why.clone()),
        (None, None) => (Outcome::Unknown, "The debugger lost the program before it ended.".into()),
    };
    report.set_verdict(outcome, summary.clone());
    let exited = code.map_or(summary.clone(), |code| format!("The program exited with {code}."));
    let is_checked =
        watch.check.as_ref().is_some_and(|check| check.title.ends_with("memcheck") && !check.is_incomplete);
    let is_news = |verdict: &&DriverVerdict| !is_checked || !matches!(verdict, DriverVerdict::BlindSpot(_));
    report_driver(watch.driver.as_ref().filter(is_news), &exited, report);
}

/// `exited` says how the program ended.
pub fn report_driver(verdict: Option<&DriverVerdict>, exited: &str, report: &mut Report) {
    match (verdict, report.outcome) {
        (Some(DriverVerdict::Fault { name, explanation }), outcome) if outcome != Outcome::Fault => {
            let fault = Fault { name: name.clone(), meaning: explanation.clone(), ..in_no_thread() };
            report.fault = Some(fault);
            report.set_verdict(Outcome::Fault, format!("{explanation} {exited}"));
        }
        (Some(DriverVerdict::Doubt(why)), Outcome::Clean) => {
            report.set_verdict(Outcome::Unknown, format!("{why} {exited}"));
        }
        (None, _) => {}
        (Some(DriverVerdict::BlindSpot(what)), Outcome::Clean) => {
            report.set_verdict(Outcome::Clean, format!("No fault was seen. {exited} {what}"));
        }
        (Some(other), _) => report.notes.push(other.text().into()),
    }
}

fn by_exit(code: i32, watch: &Watch, is_blind: bool) -> (Outcome, String) {
    let exited = format!("The program exited with {code}");
    match (&watch.failed_launch, watch.failed_calls.first()) {
        (Some(launch), _) => (Outcome::Fault, format!("A kernel did not run: {launch}. {exited}.")),
        (None, Some(call)) => (Outcome::Unknown, format!("{exited}, but a call failed: {call}.")),
        _ if is_blind => (Outcome::Unknown, format!("{exited}, but this debugger cannot see faults in its kernels.")),
        _ if code != 0 => (Outcome::Failed, format!("{exited}, and the debugger saw no fault.")),
        _ => (Outcome::Clean, format!("No fault. {exited}.")),
    }
}

/// A sanitizer's finding is a fault, whether or not the debugger then came to it.
pub fn report_check(check: &Check, lacked_input: bool, sources: &Sources, report: &mut Report) {
    let title = &check.title;
    let mut findings = check.findings.iter().filter(|finding| !finding.is_echo).take(MAX_FINDINGS).peekable();
    match findings.peek() {
        Some(first) if report.stacks.is_empty() || report.outcome != Outcome::Fault => {
            report.notes.extend(report.debugger.map(|_| format!("Under the debugger: {}", report.summary)));
            report.fault = Some(of_finding(first, sources));
            report.set_verdict(
                Outcome::Fault,
                format!("{title} found {}: {}", facts::title(first), facts::describe(first)),
            );
        }
        None if check.is_incomplete && (report.outcome == Outcome::Clean || report.debugger.is_none()) => {
            report.set_verdict(Outcome::Unknown, format!("{title} failed, so the program has not been checked."));
        }
        None if report.debugger.is_none() => report.set_verdict(Outcome::Clean, format!("{title} found no fault.")),
        _ => {}
    }
    let others = findings.filter(|finding| !report.summary.contains(finding.message.trim_end_matches('.')));
    let others: Vec<_> =
        others.map(|finding| format!("{}: {}", facts::title(finding), facts::describe(finding))).collect();
    report.notes.extend(others);
    report.notes.extend(lacked_input.then(|| format!("Standard input is a pipe, so the run under {title} had none.")));
}

pub fn of_finding(finding: &Finding, sources: &Sources) -> Fault {
    let frame = finding.user_frame().or(finding.location()).cloned().unwrap_or_default();
    let unknown = in_no_thread();
    Fault {
        name: finding.kind.clone(),
        meaning: finding.message.clone(),
        thread: finding.work_items.first().map_or(unknown.thread.clone(), |item| item.describe(finding.tool)),
        workgroup: finding.workgroup,
        place: scene::place(&Location { file: frame.file, line: frame.line, function: frame.function }, sources),
        ..unknown
    }
}

pub fn in_no_thread() -> Fault {
    Fault { thread: "an unknown thread".into(), ..Fault::default() }
}
