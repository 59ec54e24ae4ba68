//! A log's findings, with their files as they are on this machine. It needs no launch.

use super::Place;
use crate::Result;
use crate::launch::Config;
use crate::sanitizer::facts;
use crate::session::Answer;
use crate::session::protocol::FindingsArguments;
use gpusan_reports::render::printable;
use gpusan_reports::{Finding, Frame, Stack};
use serde::Serialize;

#[derive(Serialize)]
struct Findings {
    #[serde(skip_serializing_if = "Option::is_none")]
    log: Option<String>,
    findings: Vec<Entry>,
    remarks: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    number: u64,
    tool: &'static str,
    kind: String,
    title: String,
    message: String,
    severity: &'static str,
    count: u64,
    log_line: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<Place>,
    related: Vec<Related>,
}

#[derive(Serialize)]
struct Related {
    message: String,
    place: Place,
}

pub(in crate::session) async fn findings(
    FindingsArguments { configuration, output }: FindingsArguments,
) -> Result<Answer> {
    let (config, _) = Config::parse(&configuration)?;
    let log = config.sanitizer_report.as_ref().map(|log| config.directory().join(log)).filter(|_| output.is_none());
    let sources = config.sources().searching();
    let parsing = match (output, log.clone()) {
        (Some(output), _) => tokio::task::spawn_blocking(move || gpusan_reports::parse(output.as_bytes())),
        (None, Some(log)) => {
            tokio::task::spawn_blocking(move || crate::os::files::open(&log).and_then(gpusan_reports::parse))
        }
        (None, None) => fail!("`gpusan/findings` needs `output`, or a configuration with `sanitizerReport`"),
    };
    let report = parsing.await.unwrap_or_else(|cause| Err(cause.into())).map_err(|cause| {
        error!("Cannot read the sanitizer's log {}: {cause}", log.clone().unwrap_or_default().display())
    })?;

    let place = |frame: &Frame| {
        let path = sources.local_file(frame.file.as_deref()?)?;
        Some(Place { path: path.to_string_lossy().into_owned(), line: frame.line? })
    };
    let related =
        |stack: &Stack| Some(Related { message: printable(&stack.label), place: place(stack.user_frame()?)? });
    let entry = |(finding, number): (&Finding, u64)| Entry {
        number,
        tool: finding.reporter().name(),
        kind: finding.kind.clone(),
        title: printable(&facts::title(finding)),
        message: facts::describe(finding),
        severity: if finding.is_echo { "note" } else { finding.severity.name() },
        count: finding.count,
        log_line: finding.log_line,
        place: finding.user_frame().or(finding.location()).and_then(place),
        related: finding.stacks.iter().skip(1).filter_map(related).collect(),
    };
    let findings = report.findings.iter().zip(1..).map(entry).collect();
    let remarks = sources.take_remarks().iter().chain(&report.advice).map(|text| printable(text)).collect();
    Ok(Answer::new(Findings { log: log.map(|log| log.to_string_lossy().into_owned()), findings, remarks }))
}
