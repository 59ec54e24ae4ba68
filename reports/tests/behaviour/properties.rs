//! However a log is dressed up, its findings stay the same.

use std::sync::LazyLock;

use gpusan_reports::render::{write_human, write_json, write_sarif};
use gpusan_reports::{Finding, Parser, Report, parse};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::samples::{self, report_of};

static LOGS: LazyLock<Vec<String>> = LazyLock::new(samples::all);

/// `{r}` is the rank, and `{n}` changes on every line.
const RANK_TAGS: &[&str] = &[
    "{r}: ",
    "[1,{r}]<stderr>:",
    "[{r}] ",
    "[rank{r}]: ",
    "x4c2n0.cluster.test {r}: ",
    "2031-05-06T07:08:09.{n}Z  {r}: ",
    "gpu-tests\tRun\t2031-05-06T07:08:09.{n}Z [1,{r}]<stdout>: ",
];
const OTHER_PREFIXES: &[&str] = &[
    "",
    "> ",
    "    ",
    "E   ",
    "solver-1  | ",
    "worker #2 | ",
    "#14 {n}.25 ",
    "[ {n}.000100] ",
    "{n}:",
    "{n}\t",
    "(pid=4 seq={n}) ",
    "[n01:4711] ",
    "│ ",
];
const PROGRAM_OUTPUT: &[&str] = &["residual 1e-9", "", "[  OK  ] solve (3 ms)", "température: 3°", "-----"];

fn log() -> impl Strategy<Value = String> {
    select(LOGS.as_slice())
}

fn prefixed(log: &str, prefix: &str, rank: usize) -> Vec<String> {
    let prefix = prefix.replace("{r}", &rank.to_string());
    log.lines().zip(95..).map(|(line, n)| format!("{}{line}\n", prefix.replace("{n}", &n.to_string()))).collect()
}

/// The findings without what only a prefix or a position tells.
fn essence(report: Report) -> Vec<Finding> {
    let mut findings = report.findings;
    for finding in &mut findings {
        (finding.rank, finding.ranks, finding.log_line) = (None, Vec::new(), 0);
        let in_stacks = finding.stacks.iter_mut().filter_map(|stack| stack.work_item.as_mut());
        finding.work_items.iter_mut().chain(in_stacks).for_each(|item| item.rank = None);
    }
    findings
}

fn encoded(text: &str, encoding: u8) -> Vec<u8> {
    match encoding {
        0 => text.into(),
        1 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

fn renders_safely(bytes: &[u8]) -> Result<(), TestCaseError> {
    let mut parser = Parser::new();
    parser.feed(bytes);
    let report = parser.finish();
    let [mut human, mut json, mut sarif] = [Vec::new(), Vec::new(), Vec::new()];
    write_human(&report, false, &|_| None, &mut human)?;
    write_json(&report, &mut json)?;
    write_sarif(&report, &|_| None, &mut sarif)?;
    for output in [human, json, sarif] {
        prop_assert!(!String::from_utf8(output)?.contains(|c: char| c.is_control() && c != '\n'));
    }
    Ok(())
}

proptest! {
    #[test]
    fn prefixes_change_nothing(log in log(), prefix in select([RANK_TAGS, OTHER_PREFIXES].concat())) {
        prop_assert_eq!(essence(report_of(&prefixed(&log, prefix, 3).concat())), essence(report_of(&log)));
    }

    #[test]
    fn interleaved_ranks_are_told_apart(
        logs in vec(log(), 2..4),
        tag in select(RANK_TAGS),
        turns in vec(any::<Index>(), 400),
    ) {
        let ranks: Vec<Vec<String>> = logs.iter().zip([1, 11, 2]).map(|(log, rank)| prefixed(log, tag, rank)).collect();
        let mut unread: Vec<_> = ranks.iter().map(|lines| lines.iter().map(String::as_str)).collect();
        let mut mixed: String = turns.iter().filter_map(|turn| turn.get_mut(&mut unread).next()).collect();
        mixed.extend(unread.into_iter().flatten());

        let totals = |log: &str| {
            let describe = |it: &Finding| format!("{:?}", (&it.kind, it.line(), it.stacks.len(), it.count, &it.ranks));
            let mut totals: Vec<String> = report_of(log).findings.iter().map(describe).collect();
            totals.sort();
            totals
        };
        prop_assert_eq!(totals(&mixed), totals(&ranks.concat().concat()));
        prop_assert!(report_of(&mixed).findings.iter().all(|finding| finding.rank.is_some()));
    }

    #[test]
    fn program_output_changes_nothing(log in log(), output in vec((any::<Index>(), select(PROGRAM_OUTPUT)), 1..12)) {
        let mut lines: Vec<&str> = log.lines().collect();
        for (place, line) in output {
            lines.insert(place.index(lines.len()), line);
        }
        prop_assert_eq!(essence(report_of(&lines.join("\n"))), essence(report_of(&log)));
    }

    #[test]
    fn colour_changes_nothing(log in log(), places in vec(any::<Index>(), 1..40)) {
        let mut pieces: Vec<String> = log.chars().map(String::from).collect();
        for place in places {
            place.get_mut(&mut pieces).push_str("\x1b[1;38;5;9m\x1b]8;;file:///a\x1b\\\x1b(B");
        }
        prop_assert_eq!(report_of(&pieces.concat()), report_of(&log));
    }

    #[test]
    fn line_ends_encodings_and_chunks_change_nothing(
        log in log(),
        line_end in select(&["\n", "\r\n", "\r", "\r\r\n", "    \n"][..]),
        mark in select(&["", "\u{feff}"][..]),
        encoding in 0u8..3,
        chunk in 1usize..200,
    ) {
        let mut parser = Parser::new();
        for piece in encoded(&format!("{mark}{}", log.replace('\n', line_end)), encoding).chunks(chunk) {
            parser.feed(piece);
        }
        prop_assert_eq!(essence(parser.finish()), essence(report_of(&log)));
    }

    #[test]
    fn a_cut_log_keeps_all_findings_but_its_last(log in log(), end in any::<Index>()) {
        let cut = parse(&log.as_bytes()[..end.index(log.len())])?.findings;
        let whole = report_of(&log).findings;
        let complete_lines = log[..end.index(log.len())].matches('\n').count() as u64;
        let begun = |it: &&Finding| it.log_line <= complete_lines && it.log_line > 1;
        // cuda-gdb names a dump's focus before it says that there was a fault.
        let is_told_by_first_line = !log.starts_with("<?xml") && !log.starts_with("Opening GPU coredump");
        for finding in whole.iter().filter(begun).filter(|_| is_told_by_first_line) {
            prop_assert!(cut.iter().any(|it| (it.log_line, it.tool) == (finding.log_line, finding.tool)));
        }
        for (kept, finding) in cut.iter().zip(&whole).rev().skip(1) {
            prop_assert_eq!((&kept.kind, kept.frames()), (&finding.kind, finding.frames()));
        }
    }

    #[test]
    fn arbitrary_bytes_render_safely(bytes in vec(any::<u8>(), 0..2000)) {
        renders_safely(&bytes)?;
    }

    #[test]
    fn damaged_logs_render_safely(log in log(), damage in vec((any::<Index>(), any::<char>(), 0usize..30), 1..30)) {
        let mut bytes = log.into_bytes();
        for (place, inserted, removed) in damage {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), inserted.to_string().into_bytes());
        }
        renders_safely(&bytes)?;
    }
}
