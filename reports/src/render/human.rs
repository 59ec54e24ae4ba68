//! `file:line: message`, as compilers print it, so that editors can jump to it.

use std::io::{self, Write};

use super::{Resolver, shortened, source};
use crate::{Finding, Frame, Report, Role, Severity, Stack};

const MAX_FRAMES_SHOWN: usize = 12;
const MAX_ITEMS_SHOWN: usize = 4;

const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "1;31";
const YELLOW: &str = "1;33";
const CYAN: &str = "1;36";

pub fn write_human(report: &Report, colour: bool, resolve: Resolver<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut printer = Printer { colour, resolve, out };
    for finding in &report.findings {
        printer.finding(finding)?;
    }
    for advice in &report.advice {
        printer.line(&[(CYAN, "advice: "), ("", advice)])?;
    }
    printer.line(&[(BOLD, &total(report))])
}

/// Replaces what could move the cursor or reorder text on a terminal.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_unsafe, "\u{fffd}")
}

fn total(report: &Report) -> String {
    let distinct = report.findings.len() as u64;
    let reports = report.findings.iter().map(|finding| finding.count).sum::<u64>() + report.omitted;
    let noun = if distinct == 1 { "finding" } else { "findings" };
    match distinct {
        0 if report.unrecognised.is_empty() => "No findings.".to_owned(),
        0 => "No findings, but see the lines quoted above.".to_owned(),
        _ if reports == distinct => format!("{distinct} {noun}."),
        _ => format!("{distinct} {noun}, from {reports} reports."),
    }
}

struct Printer<'a> {
    colour: bool,
    resolve: Resolver<'a>,
    out: &'a mut dyn Write,
}

impl Printer<'_> {
    /// All output passes through here, so no text from a log or a source file is written raw.
    fn line(&mut self, parts: &[(&str, &str)]) -> io::Result<()> {
        for &(style, text) in parts {
            match self.colour && !style.is_empty() {
                true => write!(self.out, "\x1b[{style}m{}\x1b[0m", printable(text))?,
                false => write!(self.out, "{}", printable(text))?,
            }
        }
        writeln!(self.out)
    }

    fn finding(&mut self, finding: &Finding) -> io::Result<()> {
        let frame = finding.user_frame().filter(|frame| frame.file.is_some()).or_else(|| finding.location());
        let place = frame.and_then(|frame| self.place(frame)).unwrap_or_else(|| finding.reporter().name().to_owned());
        let style = match finding.severity {
            _ if finding.is_echo => DIM,
            Severity::Error => RED,
            Severity::Warning => YELLOW,
            Severity::Note => CYAN,
        };
        self.line(&[(BOLD, &place), ("", ": "), (style, &finding.message)])?;
        self.source_line(frame, "  ")?;
        self.line(&[("", "  "), (DIM, &facts(finding))])?;
        if let Some(others) = other_work_items(finding) {
            self.line(&[("", "  "), ("", &others)])?;
        }
        for note in &finding.notes {
            self.line(&[("", "  note: "), ("", note)])?;
        }
        for (index, stack) in finding.stacks.iter().enumerate() {
            self.stack(finding, stack, index == 0)?;
        }
        self.line(&[])
    }

    fn place(&self, frame: &Frame) -> Option<String> {
        let logged = frame.file.as_ref()?;
        let file = (self.resolve)(logged).map_or_else(|| logged.clone(), |path| shortened(&path).display().to_string());
        Some(frame.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }

    fn source_line(&mut self, frame: Option<&Frame>, indent: &str) -> io::Result<()> {
        let Some(Frame { file: Some(file), line: Some(number), .. }) = frame else { return Ok(()) };
        match (self.resolve)(file).and_then(|path| source::line_of(&path, *number)) {
            Some(text) => self.line(&[(DIM, &format!("{indent}{number:>5} | ")), ("", &text)]),
            None => Ok(()),
        }
    }

    fn stack(&mut self, finding: &Finding, stack: &Stack, is_fault: bool) -> io::Result<()> {
        let who = stack.work_item.as_ref().filter(|_| !is_fault).map(|item| item.describe(finding.tool));
        if stack.frames.is_empty() && who.is_none() {
            return Ok(());
        }
        let who = who.map(|who| format!(", by {who}")).unwrap_or_default();
        self.line(&[("", &format!("  {}{who}:", stack.label))])?;

        // A runtime's frames would bury the user's, so only the innermost one with a line stays.
        let innermost = stack.frames.iter().position(Frame::has_location).filter(|_| is_fault);
        let own = stack.user_frame();
        let matters =
            |&(index, frame): &(usize, &Frame)| own.is_none() || Some(index) == innermost || !frame.is_library();
        let mut shown = 0;
        for (index, frame) in stack.frames.iter().enumerate().filter(matters).take(MAX_FRAMES_SHOWN) {
            self.line(&[(if frame.is_library() { DIM } else { "" }, &format!("    #{index} {frame}"))])?;
            if stack.role == Role::OtherAccess && own == Some(frame) {
                self.source_line(own, "    ")?;
            }
            shown += 1;
        }
        match stack.frames.len() - shown {
            0 => Ok(()),
            hidden => self.line(&[(DIM, &format!("    ({hidden} more)"))]),
        }
    }
}

fn facts(finding: &Finding) -> String {
    let ranks: Vec<String> = finding.ranks.iter().map(u32::to_string).collect();
    let facts = [
        Some(format!("{} {} {}", finding.reporter().name(), finding.severity.name(), finding.kind)),
        finding.kernel.as_ref().map(|kernel| format!("kernel {kernel}")),
        finding.address.map(|address| format!("address {address:#x}")),
        finding.device.map(|device| format!("device {device}")),
        (!ranks.is_empty()).then(|| format!("rank {}", ranks.join(", "))),
        (finding.count > 1).then(|| format!("{} times", finding.count)),
        finding.is_echo.then(|| "an echo of an earlier fault".to_owned()),
        Some(format!("log line {}", finding.log_line)),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn other_work_items(finding: &Finding) -> Option<String> {
    let (first, rest) = finding.work_items.split_first()?;
    let others: Vec<_> = rest.iter().filter(|item| item.rank == first.rank).collect();
    let named: Vec<String> = others.iter().take(MAX_ITEMS_SHOWN).map(|item| item.describe(finding.tool)).collect();
    let more = if others.len() > named.len() { ", and others" } else { "" };
    (!named.is_empty()).then(|| format!("also by {}{more}", named.join(", ")))
}
