use gpusan_reports::{Finding, Parser, Report, parse};

use crate::samples::{all, report_of, text};

#[test]
fn ordinary_output_is_no_report() {
    let output = "[==========] Running 3 tests\n========= 3 passed in 0.1s =========\n#1 0x40 in main a.c:3\n\
                  panic: runtime error: index out of range\nbuffer of size 4\nBuilt with AddressSanitizer enabled\n\
                  <record>\n12 : 0x40\n";
    assert_eq!(report_of(output), Report::default());
}

#[test]
fn a_report_without_its_start_is_quoted() {
    for (log, lost_lines) in [("host/asan-heap.log", 2), ("nvidia/uninit.log", 2), ("ascend/assembled-memcheck.log", 3)]
    {
        let log = text(log);
        let rest: Vec<&str> = log.lines().skip(lost_lines).collect();
        let report = report_of(&rest.join("\n"));
        assert_eq!(report.unrecognised[0].log_line, 1);
        assert!(rest[0].ends_with(&report.unrecognised[0].text));
        assert!(report.advice.concat().contains(&report.unrecognised[0].text));
    }
}

#[test]
fn output_may_run_into_a_header() {
    for log in ["host/asan-freed.log", "nvidia/uninit.log", "intel/assembled-freed-and-leaked.log"].map(text) {
        let with = |output: &str| -> String {
            let is_header = |line: &str| line.contains("ERROR: ") || line.contains("Uninitialized");
            log.lines().map(|line| format!("7: {}{line}\n", if is_header(line) { output } else { "" })).collect()
        };
        for output in ["step 4 of 9...", &"#".repeat(80), "[=====>"] {
            assert_eq!(report_of(&with(output)), report_of(&with("")));
        }
    }
}

#[test]
fn a_later_backtrace_is_not_added_to_a_finding() {
    let log = text("intel/assembled-freed-and-leaked.log");
    assert_eq!(report_of(&format!("{log}#0 0x1 in raise sig.c:1\n#1 0x2 in abort abort.c:2\n")), report_of(&log));
}

#[test]
fn wrapped_lines_are_rejoined() {
    let breaks = [
        ("amd/assembled-asan-stencil.log", "const at /home", "const at\n/home"),
        ("amd/assembled-asan-stencil.log", "grid.hpp", "gr\nid.hpp"),
        ("intel/assembled-freed-and-leaked.log", "> LID(3, 1", ">\nLID(3,\n1"),
        ("nvidia/uninit.log", "+0x140 in bugs.cu", "+0x140 in\nbugs.cu"),
    ];
    for (name, whole, wrapped) in breaks {
        let [expected, found] = [whole, wrapped].map(|it| report_of(&text(name).replace(whole, it)).findings.remove(0));
        assert_eq!(found, expected);
    }
}

#[test]
fn an_endless_line_hides_neither_end() {
    let name = "x".repeat(1 << 20);
    let report = report_of(&text("nvidia/uninit.log").replace("uninit(int *)", &name));
    assert_eq!(report.findings[0].line(), Some(27));
    assert!(report.findings[0].kernel.as_ref().unwrap().len() < 4096);
}

#[test]
fn distinct_findings_beyond_the_limit_are_counted() {
    const REPORTS: u64 = 20_000;
    let mut parser = Parser::new();
    for line in 1..=REPORTS {
        parser.feed(format!("a.c:{line}:1: runtime error: division by zero\n").as_bytes());
    }
    let report = parser.finish();
    assert!(report.omitted > 0);
    assert_eq!(report.findings.len() as u64 + report.omitted, REPORTS);
    assert!(report.advice.concat().contains(&format!("{} more", report.omitted)));
}

#[test]
fn a_compressed_log_is_refused_and_not_called_clean() {
    assert!(parse(&b"\x1f\x8b\x08\0rest"[..]).unwrap_err().to_string().contains("gzip"));
}

#[test]
fn processes_are_told_apart_by_any_steady_prefix() {
    let (one, other) = (text("host/asan-heap.log"), text("host/asan-freed.log"));
    let lines = one.lines().zip(other.lines());
    let mixed: String = lines.map(|(one, other)| format!("[n01:4711] {one}\n[n01:4712] {other}\n")).collect();
    assert_eq!(report_of(&mixed).findings.iter().map(|it| it.line()).collect::<Vec<_>>(), [Some(23), Some(38)]);
}

#[test]
fn a_name_may_contain_a_tools_name() {
    let log = text("intel/assembled-race-and-uninitialized.log").replace("Scan", "ThreadSanitizerDemo");
    assert_eq!(report_of(&log).findings[0].global_id, Some([272, 0, 0]));
}

#[test]
fn an_unknown_header_is_quoted_or_becomes_a_finding() {
    for header in ["==7==ERROR: libFuzzer: timeout", "====== FATAL: no device", "========= Gremlins at 0x10"] {
        let report = report_of(&format!("2: {header}\n"));
        assert!(report.findings.is_empty() && header.ends_with(&report.unrecognised[0].text), "{header}");
    }
    for header in ["==7==ERROR: NovelSanitizer: odd-thing on address 0x10", "====== ERROR: odd thing of size 4"] {
        assert_eq!(report_of(header).findings[0].kind, "odd-thing");
    }
}

/// Output that ends with no newline.
const PROGRESS: [&str; 19] = [
    "\r 45%|####   | 45/100 [00:03<00:04, 12.1it/s]",
    "\rEpoch 3: 45%|████▌     | 45/100 [00:03<00:04,  1.20s/it, loss=0.31]",
    "Epoch 3: 100%|██████████|",
    "45/100 [=====>........] - ETA: 3s - 5ms/step",
    "[=====>    ]",
    "[#####     ] 45%",
    "step 45/100 45%",
    "[45/100]",
    "Solving (45%)",
    "[INFO]",
    "Loading...",
    "......",
    "━━━━━━━━╸━━━━━ 1.2 MB/s",
    "⠙",
    "==========",
    "##########",
    "working |\x08/\x08-\x08",
    "45 / 100 ",
    "step 9\x1b[2K\x1b[1G",
];

#[test]
fn progress_before_a_report_of_any_family_changes_no_finding() {
    let findings = |log: &str| -> Vec<_> {
        report_of(log).findings.into_iter().map(|finding| Finding { log_line: 0, ..finding }).collect()
    };
    let mut wrong = Vec::new();
    for log in all().into_iter().filter(|log| !log.contains("<ComputeSanitizerOutput")) {
        let expected = findings(&log);
        let starts: Vec<_> = report_of(&log).findings.iter().map(|finding| finding.log_line).collect();
        // Behind a longer row of `=`, a header that is not known could as well be the program's banner.
        for output in PROGRESS.into_iter().filter(|output| !(output.ends_with('=') && log.contains("sneezed"))) {
            let behind =
                |(line, number): (&str, u64)| [if starts.contains(&number) { output } else { "" }, line, "\n"].concat();
            let found = findings(&log.lines().zip(1..).map(behind).collect::<String>());
            if found != expected {
                wrong.push(format!("{output:?} before {:.60}", log.lines().nth(starts[0] as usize - 1).unwrap()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(report_of("============ Hardware summary\n============ ERROR: no input\n"), Report::default());
}

#[test]
fn a_path_keeps_its_own_odd_letters_and_loses_what_precedes_it() {
    let file = |text: &str| {
        let report = report_of(&format!("{text}:29:9: runtime error: division by zero\n"));
        report.findings[0].file().unwrap().to_owned()
    };
    for path in [
        "a.c",
        "../src/a.c",
        "/home/u/git/src/a.c",
        "/my [old] dir (2)/64bit/src/a[1].c",
        "/home/.../tests/iter.c",
        "/env/pkg==1.2/50%/my%20dir/kernels/step.c",
    ] {
        assert_eq!(file(path), path);
        for output in [PROGRESS[0], PROGRESS[1], PROGRESS[5], PROGRESS[7]] {
            assert_eq!(file(&format!("{output}{path}")), path, "behind {output:?}");
        }
    }
    assert_eq!(file("reading /data/in.bin a.c"), "a.c");
}

#[test]
fn every_kind_of_compressed_log_is_refused() {
    // Bytes as even as compressed ones are.
    let packed: Vec<_> =
        (1..400_u32).map(|at| at.wrapping_mul(at).wrapping_mul(2_654_435_761).to_be_bytes()[0]).collect();
    let refusal = |start: &[u8]| parse(&[start, &packed].concat()[..]).unwrap_err().to_string();
    for (start, name) in [
        (&b"BZh11AY&SY"[..], "bzip2"),
        (b"\x5d\0\0\x80\0", "lzma"),
        (b"\x04\x22\x4d\x18", "lz4"),
        (b"\x50\x2a\x4d\x18", "zstd"),
        (b"\x1f\x9d\x90", "compress"),
        (b"\x78\x9c", "zlib"),
        (b"7z\xbc\xaf\x27\x1c", "7z"),
        (b"LZIP\x01", "lzip"),
    ] {
        assert!(refusal(start).contains(&format!("compressed with {name};")), "{name}");
    }
    // Brotli and raw deflate have no signature, and a tar file has its members' further in.
    for start in [&[][..], &[0; 512]] {
        assert!(refusal(start).contains("not text"));
    }
    let log = text("nvidia/uninit.log");
    assert_eq!(parse(&[&packed, &b"\n"[..], log.as_bytes()].concat()[..]).unwrap().findings.len(), 1);
    for plain in [&b"BZh is a word\n"[..], b"\x93\xfa\x96\x7b\x8c\xea\n", b"ok\x07\x08\x08\x1b[0m\0\0\0\n", b""] {
        assert_eq!(parse(plain).unwrap(), Report::default());
    }
}
