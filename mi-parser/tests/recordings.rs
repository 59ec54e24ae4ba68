//! Whole sessions with real debuggers. A line that begins with `-> ` was sent; the rest were received.

use mi_parser::{Fields, ParseErrorKind, Record, parse_line};
use std::fs;
use std::path::Path;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");

/// The same commands in each, on `größe.cpp`, whose line 2 is in a template with two instances.
const GDB_SESSIONS: [&str; 4] = ["gdb-13.1-mi2.mi", "gdb-13.1-mi3.mi", "gdb-18.1-mi2.mi", "gdb-18.1-mi3.mi"];

fn received(recording: &str) -> Vec<Vec<u8>> {
    let bytes = fs::read(Path::new(FOLDER).join(recording)).expect("the recording is readable");
    bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"-> ")).map(Vec::from).collect()
}

fn records(recording: &str) -> impl Iterator<Item = Record> {
    received(recording).into_iter().filter_map(|line| parse_line(&line).ok())
}

/// The contents of the first reply that has an item called `name`.
fn reply_with(recording: &str, name: &str) -> Fields {
    let reply = records(recording).find_map(|record| match record {
        Record::Result { fields, .. } if fields.get(name).is_some() => Some(fields),
        _ => None,
    });
    reply.unwrap_or_else(|| panic!("no reply in {recording} has `{name}`"))
}

#[test]
fn every_line_parses_unless_the_program_wrote_in_it() {
    let mut recordings: Vec<_> =
        fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    recordings.sort();
    let mut refused = Vec::new();
    for recording in &recordings {
        for line in received(recording) {
            if let Err(error) = parse_line(&line) {
                refused.push((recording.as_str(), String::from_utf8(line).unwrap(), error.kind));
            }
        }
    }

    let assertion = "bugs.cu:19: void checked(int *): block: [2,0,0], thread: [37,0,0] Assertion `gid != 165` failed.";
    let expected = [
        ("cuda-gdb-assert.mi", assertion, ParseErrorKind::Syntax),
        ("cuda-gdb-assert.mi", "no error", ParseErrorKind::Syntax),
        // The program's line fell in the middle of a record.
        ("cuda-gdb-tile.mi", r#"~"[Threaout[1] = 189.5"#, ParseErrorKind::UnterminatedString),
        ("cuda-gdb-tile.mi", r#"d 0x7ffff08e2000 (LWP 891) exited]\n""#, ParseErrorKind::Syntax),
    ];
    assert_eq!(refused, expected.map(|(recording, line, kind)| (recording, format!("{line}\n"), kind)));
}

#[test]
fn a_breakpoint_reads_alike_in_every_version() {
    for recording in GDB_SESSIONS {
        let reply = reply_with(recording, "BreakpointTable");
        let breakpoints = reply.fields("BreakpointTable").unwrap().fields("body").unwrap().breakpoints();
        let [(breakpoint, locations)] = &breakpoints[..] else { panic!("{recording}: {breakpoints:?}") };
        assert_eq!(breakpoint.strings("script").collect::<Vec<_>>(), ["output value", r"echo \n"], "{recording}");
        let functions: Vec<_> = locations.iter().filter_map(|location| location.str("func")).collect();
        assert_eq!(functions, ["twice<int>(int)", "twice<double>(double)"], "{recording}");
        assert_eq!(locations[0].str("file"), Some("größe.cpp"), "{recording}");
    }
}

#[test]
fn names_and_console_bytes_survive_in_every_version() {
    for recording in GDB_SESSIONS {
        let reply = reply_with(recording, "variables");
        let names: Vec<_> = reply.rows("variables").filter_map(|variable| variable.str("name")).collect();
        assert_eq!(names, ["größe", "half"], "{recording}");
        for echoed in [&b"\xff\xfe"[..], b"\x1b[1mbold\x1b[m"] {
            let is_echo = |record| matches!(record, Record::Stream { text, .. } if text.as_bytes() == echoed);
            assert!(records(recording).any(is_echo), "{recording} lacks {}", echoed.escape_ascii());
        }
    }
}

#[test]
fn a_cuda_table_has_a_row_per_lane() {
    let reply = reply_with("cuda-gdb-tile.mi", "InfoCudaLanesTable");
    let rows = reply.fields("InfoCudaLanesTable").unwrap().rows("body");
    assert_eq!(rows.filter_map(|row| row.parse("lane")).collect::<Vec<u32>>(), Vec::from_iter(0..32));
}
