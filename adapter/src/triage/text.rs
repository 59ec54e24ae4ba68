//! The report, for a job's log.

use super::report::{Evaluated, Example, Frame, Group, Instruction, Place, Report, Stack};
use crate::model::counted;
use crate::model::frame::short_name;
use gpusan_reports::render::printable;

const MAX_GROUPS: usize = 12;
const MAX_LOCALS: usize = 32;
const MAX_VALUE: usize = 160;
const MAX_CALLS: usize = 16;

/// Lines that a blank one sets off from the others.
pub type Section = Vec<String>;

pub fn render(report: &Report) -> String {
    print(&[vec![report.headline().lines().map(String::from).collect()], body(report)].concat())
}

pub fn body(report: &Report) -> Vec<Section> {
    let mut sections = Vec::new();
    sections.extend(report.fault.iter().map(|fault| fault.disassembly.iter().map(instruction).collect()));
    sections.push(groups(&report.waves, report.word));
    sections.extend(report.stacks.iter().map(stack));
    sections.push(calls("Python stack", &report.python));
    // One thread that has its stack shown needs no listing.
    if !report.waves.is_empty() || total(&report.host_threads) > 1 {
        sections.push(groups(&report.host_threads, "host thread"));
    }
    sections.push(report.failed_calls.iter().map(|call| format!("failed call: {call}")).collect());
    sections.extend(report.evaluated.iter().map(evaluated));
    sections.push(notes(&report.notes));
    sections
}

/// Only where the process is.
pub fn brief_body(report: &Report) -> Vec<Section> {
    let mut sections = vec![groups(&report.waves, report.word), calls("Python stack", &report.python)];
    sections.extend(report.evaluated.iter().map(evaluated));
    sections.push(notes(&report.notes));
    sections
}

pub fn notes(notes: &[String]) -> Section {
    notes.iter().flat_map(|note| note.lines()).map(|note| format!("note: {note}")).collect()
}

/// A stack with no variables.
pub fn calls(title: &str, places: &[Place]) -> Section {
    let call = |(index, place): (usize, &Place)| frame((index, &Frame { place: place.clone(), locals: Vec::new() }));
    let title = (!places.is_empty()).then(|| format!("{title}:"));
    let more = (places.len() > MAX_CALLS).then(|| "  …".into());
    title.into_iter().chain(places.iter().take(MAX_CALLS).enumerate().flat_map(call)).chain(more).collect()
}

fn evaluated(Evaluated { line, result, error }: &Evaluated) -> Section {
    let answer = result.clone().or(error.as_ref().map(|why| format!("error: {why}"))).unwrap_or_default();
    [format!("> {line}")].into_iter().chain(answer.lines().map(|line| format!("  {line}"))).collect()
}

/// Every line passes through here, so nothing from the program reaches a terminal raw.
pub fn print(sections: &[Section]) -> String {
    let print = |lines: &Vec<String>| lines.iter().map(|line| printable(line) + "\n").collect::<String>();
    sections.iter().filter(|lines| !lines.is_empty()).map(print).collect::<Vec<_>>().join("\n")
}

fn instruction(Instruction { address, text, is_at_fault }: &Instruction) -> String {
    format!("{} {address}  {text}", if *is_at_fault { "=>" } else { "  " })
}

fn total(groups: &[Group]) -> usize {
    groups.iter().map(|group| group.count).sum()
}

fn groups(groups: &[Group], noun: &str) -> Vec<String> {
    let line = |group: &Group| {
        let examples: Vec<_> = group.examples.iter().map(Example::brief).collect();
        let more = if group.count > examples.len() { ", …" } else { "" };
        let remark = match group {
            Group { at_barrier: true, .. } => " at a barrier",
            Group { awaited: true, .. } => " NOT at the barrier",
            _ => "",
        };
        format!("  {}: {}{remark} ({}{more})", group.place.label, counted(group.count, noun), examples.join(", "))
    };
    let (shown, rest) = groups.split_at(groups.len().min(MAX_GROUPS));
    let title = (!groups.is_empty()).then(|| format!("{}:", counted(total(groups), noun)));
    let more = (!rest.is_empty())
        .then(|| format!("  … and {} on {}", counted(total(rest), noun), counted(rest.len(), "other line")));
    title.into_iter().chain(shown.iter().map(line)).chain(more).collect()
}

fn stack(stack: &Stack) -> Vec<String> {
    let lane = stack.lane.map(|lane| format!(" lane {lane}")).unwrap_or_default();
    let mut lines = vec![format!("Stack of {}{lane}:", stack.thread)];
    lines.extend(stack.frames.iter().enumerate().flat_map(frame));
    lines.extend(stack.has_more_frames.then(|| "  …".into()));
    lines.extend(stack.lanes.iter().map(|lanes| format!("  {lanes}")));
    lines
}

fn frame((index, Frame { place, locals }): (usize, &Frame)) -> Vec<String> {
    let at = place.line.map(|_| format!(" at {}", place.label)).unwrap_or_default();
    let mut lines =
        vec![format!("  #{index} {}{at}", shortened(&short_name(place.function.as_deref().unwrap_or("??"))))];
    lines.extend(place.source.iter().map(|source| format!("     | {}", shortened(source))));
    for local in locals.iter().take(MAX_LOCALS) {
        let summary = local.summary.as_ref().map(|summary| format!(" ({summary})")).unwrap_or_default();
        lines.push(format!("     {} = {}{summary}", local.name, shortened(&local.value)));
    }
    lines.extend((locals.len() > MAX_LOCALS).then(|| format!("     … and {} more", locals.len() - MAX_LOCALS)));
    lines
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(MAX_VALUE).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
