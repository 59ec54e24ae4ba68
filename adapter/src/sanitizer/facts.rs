//! A finding as a title, a list of frames and tables of facts.

use crate::model::Dim3;
use crate::model::frame::base_name;
use gpusan_reports::render::printable;
use gpusan_reports::{Finding, Frame, Report, Stack, Tool};

pub struct Table {
    pub name: &'static str,
    pub rows: Vec<(String, String)>,
}

/// A line in the list of all of a finding's stacks.
pub enum Entry<'a> {
    Heading(String),
    Frame(&'a Frame),
}

/// `out-of-bounds at bugs.cu:9`.
pub fn title(finding: &Finding) -> String {
    match finding.user_frame().or(finding.location()).and_then(place) {
        Some(place) => format!("{} at {place}", finding.kind),
        None => finding.kind.clone(),
    }
}

/// `bugs.cu:9`, or else the function.
pub fn place(frame: &Frame) -> Option<String> {
    match (&frame.file, frame.line) {
        (Some(file), Some(line)) => Some(format!("{}:{line}", base_name(file))),
        _ => frame.function.clone(),
    }
}

/// The fault's frames, then each other stack under its heading. Never empty.
pub fn entries(finding: &Finding) -> Vec<Entry<'_>> {
    let mut entries: Vec<_> = finding.frames().iter().map(Entry::Frame).collect();
    if entries.is_empty() {
        entries.push(Entry::Heading("the log gives no stack for this".into()));
    }
    for stack in other_stacks(finding) {
        entries.push(Entry::Heading(heading(finding, stack)));
        entries.extend(stack.frames.iter().map(Entry::Frame));
    }
    entries
}

/// The message, and the user's line in each other stack: `(freed by thread T0: main.c:37)`.
pub fn describe(finding: &Finding) -> String {
    let line = |stack: &Stack| Some(format!("{}: {}", heading(finding, stack), place(stack.user_frame()?)?));
    let related: Vec<_> = other_stacks(finding).filter_map(line).collect();
    let related = if related.is_empty() { String::new() } else { format!(" ({})", related.join("; ")) };
    printable(&format!("{}{related}.", finding.message.trim_end_matches('.')))
}

fn other_stacks(finding: &Finding) -> impl Iterator<Item = &Stack> {
    finding.stacks.iter().skip(1).filter(|stack| !stack.frames.is_empty() || stack.work_item.is_some())
}

fn heading(finding: &Finding, stack: &Stack) -> String {
    match &stack.work_item {
        Some(item) => format!("{}, by {}", stack.label, item.describe(finding.tool)),
        None => stack.label.clone(),
    }
}

/// Those that have rows. The first is about the finding itself.
pub fn tables(report: &Report, finding: &Finding) -> Vec<Table> {
    let item = |item: &gpusan_reports::WorkItem| {
        let rank = item.rank.map(|rank| format!("rank {rank} ")).unwrap_or_default();
        let address = item.address.map_or("address not logged".into(), |address| format!("{address:#x}"));
        (format!("{rank}{}", item.describe(finding.tool)), address)
    };
    let several = finding.work_items.iter().filter(|_| finding.work_items.len() > 1);
    let advice = report.advice.iter().zip(1..).map(|(advice, number)| (format!("{number}"), advice.clone()));
    let tables = [
        Table { name: "Finding", rows: facts(finding) },
        Table {
            name: if speaks_of_blocks(finding) { "Threads" } else { "Work-items" },
            rows: several.map(item).collect(),
        },
        Table { name: "Advice", rows: advice.collect() },
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

fn speaks_of_blocks(finding: &Finding) -> bool {
    matches!(finding.tool, Tool::ComputeSanitizer | Tool::MsSanitizer)
}

fn facts(finding: &Finding) -> Vec<(String, String)> {
    let (group, item) = if speaks_of_blocks(finding) { ("block", "thread") } else { ("workgroup", "local id") };
    let position = |id: Option<[u64; 3]>| id.map(|id| Dim3(id).to_string());
    let first = finding.work_items.first();
    let region = finding.region.as_ref().map(|region| {
        let name = region.variable.as_ref().map(|name| format!("`{name}`, ")).unwrap_or_default();
        format!("{name}{} bytes at {:#x}", region.size, region.base)
    });
    let ranks: Vec<_> = finding.ranks.iter().map(u32::to_string).collect();
    let known = [
        ("message", Some(finding.message.clone())),
        ("kind", Some(finding.kind.clone())),
        ("tool", Some(finding.reporter().name().to_owned())),
        ("severity", Some(finding.severity.name().to_owned())),
        ("access", finding.access.map(|access| access.name().to_owned())),
        ("size", finding.size.map(|size| size.to_string())),
        ("address", finding.address.map(|address| format!("{address:#x}"))),
        ("memory", finding.memory.clone()),
        ("region", region),
        ("offset", finding.offset().map(|offset| offset.to_string())),
        ("kernel", finding.kernel.clone()),
        ("core", first.and_then(|item| item.core).map(str::to_owned)),
        (group, position(finding.workgroup)),
        (item, position(finding.local_id)),
        ("flat id", first.and_then(|item| item.flat_id).map(|id| id.to_string())),
        ("global id", position(finding.global_id)),
        ("device", finding.device.map(|device| device.to_string())),
        ("ranks", (!ranks.is_empty()).then(|| ranks.join(", "))),
        ("count", Some(finding.count.to_string())),
        ("log line", Some(finding.log_line.to_string())),
    ];
    let notes = finding.notes.iter().zip(1..).map(|(note, number)| (format!("note {number}"), note.clone()));
    known.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).chain(notes).collect()
}
