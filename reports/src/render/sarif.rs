//! SARIF 2.1.0, for code scanning and for editors' SARIF viewers.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Lazy, Resolver, shortened, write_pretty};
use crate::{Access, Finding, Frame, Report, Stack};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Serialize)]
struct Log<R> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<R>; 1],
}

#[derive(Serialize)]
struct Run<R> {
    tool: Value,
    invocations: Value,
    results: R,
}

pub fn write_sarif(report: &Report, resolve: Resolver<'_>, out: &mut dyn Write) -> io::Result<()> {
    let rule_ids: BTreeSet<String> = report.findings.iter().map(rule_id).collect();
    let rule = |id: &String| json!({"id": id, "shortDescription": message(&id.replace('/', ": "))});
    let rules: Vec<Value> = rule_ids.iter().map(rule).collect();
    let advice: Vec<Value> =
        report.advice.iter().map(|text| json!({"level": "note", "message": message(text)})).collect();
    let run = Run {
        tool: json!({"driver": {"name": "gpusan-dap", "version": env!("CARGO_PKG_VERSION"), "rules": rules}}),
        invocations: json!([{"executionSuccessful": true, "toolExecutionNotifications": advice}]),
        results: Lazy(report.findings.iter().map(|finding| result(finding, resolve))),
    };
    write_pretty(&Log { schema: SCHEMA, version: "2.1.0", runs: [run] }, out)
}

fn rule_id(finding: &Finding) -> String {
    format!("{}/{}", finding.reporter().name(), finding.kind)
}

fn message(text: &str) -> Value {
    json!({ "text": text })
}

fn result(finding: &Finding, resolve: Resolver<'_>) -> Value {
    // An alert is of use only on a line of the repository, so the user's frame comes before an SDK's.
    let frame = finding.user_frame().filter(|frame| frame.file.is_some()).or_else(|| finding.location());
    let locations: Vec<Value> = frame.map(|frame| location(frame, resolve)).into_iter().collect();

    let related = finding.stacks.iter().enumerate().skip(1).filter_map(|(id, stack)| {
        let mut related = location(stack.user_frame().filter(|frame| frame.file.is_some())?, resolve);
        (related["id"], related["message"]) = (json!(id), message(&stack.label));
        Some(related)
    });
    // The schema wants distinct stacks, and both sides of a race can be the same code.
    let mut stacks: Vec<Value> = Vec::new();
    for stack in finding.stacks.iter().filter(|it| !it.frames.is_empty()).map(|it| stack(it, resolve)) {
        if !stacks.contains(&stack) {
            stacks.push(stack);
        }
    }
    json!({
        "ruleId": rule_id(finding),
        "level": finding.severity.name(),
        "message": message(&finding.message),
        "locations": locations,
        "relatedLocations": related.collect::<Vec<_>>(),
        "stacks": stacks,
        "occurrenceCount": finding.count,
        "properties": {
            "access": finding.access.map(Access::name),
            "size": finding.size,
            "address": finding.address.map(|address| format!("{address:#x}")),
            "kernel": finding.kernel,
            "workgroup": finding.workgroup,
            "localId": finding.local_id,
            "globalId": finding.global_id,
            "ranks": finding.ranks,
        },
    })
}

fn stack(stack: &Stack, resolve: Resolver<'_>) -> Value {
    let frame = |frame: &Frame| {
        let mut location = location(frame, resolve);
        location["message"] = message(&frame.to_string());
        json!({ "location": location })
    };
    json!({"message": message(&stack.label), "frames": stack.frames.iter().map(frame).collect::<Vec<_>>()})
}

fn location(frame: &Frame, resolve: Resolver<'_>) -> Value {
    let mut location = json!({});
    if let Some(file) = &frame.file {
        let path = resolve(file).map_or_else(|| file.clone(), |path| shortened(&path).to_string_lossy().into_owned());
        location["physicalLocation"] = json!({"artifactLocation": {"uri": uri(&path)}});
        for (key, number) in [("startLine", frame.line), ("startColumn", frame.column)] {
            if let Some(number) = number {
                location["physicalLocation"]["region"][key] = json!(number);
            }
        }
    }
    if let Some(function) = &frame.function {
        location["logicalLocations"] = json!([{"fullyQualifiedName": function, "kind": "function"}]);
    }
    location
}

fn uri(path: &str) -> String {
    let path = path.replace('\\', "/");
    let encode = |path| utf8_percent_encode(path, ESCAPED_IN_PATHS);
    match path.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("file:///{}:/{}", encode(drive), encode(rest)),
        _ if path.starts_with('/') => format!("file://{}", encode(&path)),
        _ => encode(path.trim_start_matches("./").trim_start_matches('/')).to_string(),
    }
}
