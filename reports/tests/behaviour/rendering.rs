use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gpusan_reports::{Format, Outcome, run_report};
use serde_json::{Value, json};

use crate::samples::path;

fn run(log: &Path, format: Format, colour: bool, source: Option<&Path>) -> (u8, String) {
    let mut out = Vec::new();
    let outcome = run_report(log, format, colour, &|_| source.map(PathBuf::from), &mut out);
    (outcome.exit_status(), String::from_utf8(out).unwrap())
}

#[test]
fn people_get_the_users_line_and_its_source() {
    let (status, text) = run(&path("host/asan-memset.log"), Format::Human, false, Some(&path("host/faults.c")));
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(status, 1);
    assert!(lines[0].starts_with("tests/logs/host/faults.c:26: heap-buffer-overflow: write of size 40"), "{text}");
    assert!(lines[1].contains("26 |") && lines[1].contains("memset(heap"), "{text}");
}

#[test]
fn colour_comes_only_when_asked_for_and_never_from_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("bugs.cu");
    fs::write(&source, "\x1b[2J\u{9b}\u{202e}\n".repeat(30)).unwrap();
    let [plain, coloured] =
        [false, true].map(|colour| run(&path("nvidia/uninit.log"), Format::Human, colour, Some(&source)).1);
    assert!(plain.contains("27 |") && !plain.contains(['\x1b', '\u{9b}', '\u{202e}']), "{plain:?}");
    assert!(coloured.contains("\x1b[1m") && !coloured.contains("\x1b[2J"), "{coloured:?}");
}

#[test]
fn json_has_every_key_and_null_for_the_unknown() {
    let (_, text) = run(&path("nvidia/uninit.log"), Format::Json, true, None);
    let mut document: Value = serde_json::from_str(&text).unwrap();
    let stacks = document["findings"][0]["stacks"].take();
    let expected = json!([{
        "tool": "compute-sanitizer", "kind": "uninitialized-read",
        "message": "Uninitialized __global__ memory read of size 4 bytes, by thread (3,0,0) in block (0,0,0)",
        "access": "read", "size": 4, "address": "0x7fae7680001c", "kernel": "uninit(int *)", "file": "bugs.cu",
        "line": 27, "workgroup": [0, 0, 0], "localId": [3, 0, 0], "globalId": null, "count": 1, "stacks": null,
    }]);
    assert_eq!(document["findings"], expected);
    assert_eq!((&stacks[1]["role"], &stacks[1]["frames"][0]["line"]), (&json!("launch"), &json!(41)));
}

#[test]
fn sarif_points_at_the_users_frame_and_relates_the_others() {
    let result = |log| {
        let mut sarif: Value = serde_json::from_str(&run(&path(log), Format::Sarif, false, None).1).unwrap();
        sarif["runs"][0]["results"][0].take()
    };
    let place = |uri, line, column| json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column}});
    let in_sdk = result("ascend/assembled-memcheck.log");
    assert_eq!(in_sdk["locations"][0]["physicalLocation"], place("file:///home/user/ops/softmax.cpp", 52, 13));
    let allocation = &result("amd/assembled-asan-stencil.log")["relatedLocations"][0];
    assert_eq!(allocation["physicalLocation"], place("file:///home/user/heat%20flow/main.hip", 18, 3));
}

#[test]
fn a_clean_log_exits_0_and_an_unreadable_one_2() {
    assert_eq!(run(&path("host/faults.c"), Format::Human, false, None), (0, "No findings.\n".to_owned()));
    for unreadable in ["absent.log", "host"].map(path) {
        let outcome = run_report(&unreadable, Format::Json, false, &|_| None, io::sink());
        assert_eq!(outcome.exit_status(), 2);
        assert!(matches!(outcome, Outcome::Failed(message) if message.contains(unreadable.to_str().unwrap())));
    }
}

#[test]
fn a_closed_pipe_keeps_the_verdict_and_a_full_disk_does_not() {
    struct Failing(io::ErrorKind);
    impl Write for Failing {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(self.0.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let status =
        |kind| run_report(&path("nvidia/race.log"), Format::Json, false, &|_| None, Failing(kind)).exit_status();
    assert_eq!([io::ErrorKind::BrokenPipe, io::ErrorKind::StorageFull].map(status), [1, 2]);
}

#[test]
fn only_a_source_file_is_quoted_wherever_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let is_quoted = |name: &str| {
        run(&path("nvidia/uninit.log"), Format::Human, false, Some(&folder.path().join(name))).1.contains("MADE-UP")
    };
    for name in ["private.txt", "id_rsa", ".env", "k.cu.bak", "k.cu", "solver.F90"] {
        fs::write(folder.path().join(name), "MADE-UP\n".repeat(30)).unwrap();
    }
    for (link, file) in [("link.cu", "private.txt"), ("alias.cu", "k.cu")] {
        std::os::unix::fs::symlink(file, folder.path().join(link)).unwrap();
    }
    assert_eq!(["private.txt", "id_rsa", ".env", "k.cu.bak", "link.cu"].map(is_quoted), [false; 5]);
    assert_eq!(["k.cu", "solver.F90", "alias.cu"].map(is_quoted), [true; 3]);
}
