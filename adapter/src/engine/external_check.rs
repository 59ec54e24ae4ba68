//! The run under a vendor's sanitizer that comes before debugging.

use super::front::{Check, Event, Outlet};
use crate::sanitizer::External;
use crate::{Error, Result};
use gpusan_reports::Report;
use gpusan_reports::render::printable;
use tokio_util::sync::CancellationToken;

/// Runs the tool, and tells the user what it has found. It ends early with `abandon`, or if the user cancels it.
pub async fn run(
    outlet: &Outlet,
    external: &External,
    shows_output: bool,
    abandon: &CancellationToken,
) -> Result<Report> {
    let title = &external.title;
    outlet.say(&format!("Running the program under {title} first."));
    let show = async |text: &str| {
        if shows_output {
            outlet.output(text);
            outlet.front.flush().await;
        }
    };
    let mut result = None;
    let work = async { result = abandon.run_until_cancelled(external.run(|text| outlet.say(&text), show)).await };
    outlet.front.show_progress(&format!("Running {title}"), Box::pin(work)).await;
    let (report, code) = result.ok_or(Error::Cancelled)??;
    let failure = code.filter(|code| *code != 0 && report.findings.is_empty());
    match failure {
        Some(code) => {
            outlet.say(&format!("{title} exited with {code} and no finding, so the check may be incomplete."));
            pass_on_advice(outlet, &report);
        }
        None => summarise(outlet, title, &report),
    }
    let findings = report.findings.clone();
    outlet.emit(Event::Checked(Check { title: title.clone(), findings, is_incomplete: failure.is_some() }));
    Ok(report)
}

pub fn summarise(outlet: &Outlet, author: &str, report: &Report) {
    outlet.say(&match report.findings.len() {
        0 => format!("{author} has no findings."),
        1 => format!("{author} has 1 finding."),
        count => format!("{author} has {count} findings."),
    });
    pass_on_advice(outlet, report);
}

fn pass_on_advice(outlet: &Outlet, report: &Report) {
    for advice in &report.advice {
        outlet.say(&printable(advice));
    }
}
