//! A log's findings, with their files as they are on this machine. It needs no launch.

use crate::Result;
use crate::launch::Config;
use crate::sanitizer::facts;
use gpusan_reports::render::printable;
use gpusan_reports::{Finding, Frame, Stack};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Arguments {
    /// Its `sanitizerReport` is read, and its `cwd` and `sourceFileMap` find the sources.
    configuration: Value,
    /// A program's output, to be read instead.
    output: Option<String>,
}

pub async fn read(Arguments { configuration, output }: Arguments) -> Result<Value> {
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
        Some(json!({"path": path.to_string_lossy(), "line": frame.line?}))
    };
    let related =
        |stack: &Stack| Some(json!({"message": printable(&stack.label), "place": place(stack.user_frame()?)?}));
    let finding = |(finding, number): (&Finding, u64)| {
        json!({
            "number": number,
            "tool": finding.tool.name(),
            "kind": finding.kind,
            "title": printable(&facts::title(finding)),
            "message": facts::describe(finding),
            "severity": if finding.is_echo { "note" } else { finding.severity.name() },
            "count": finding.count,
            "log_line": finding.log_line,
            "place": finding.user_frame().or(finding.location()).and_then(place),
            "related": finding.stacks.iter().skip(1).filter_map(related).collect::<Vec<_>>(),
        })
    };
    let findings: Vec<_> = report.findings.iter().zip(1..).map(finding).collect();
    let remarks: Vec<_> = sources.take_remarks().iter().chain(&report.advice).map(|text| printable(text)).collect();
    Ok(json!({"log": log.map(|log| log.to_string_lossy().into_owned()), "findings": findings, "remarks": remarks}))
}
