//! Any bytes parse the same whole as in chunks, and render without a control character.

#![no_main]

use gpusan_reports::render::{write_human, write_json, write_sarif};
use gpusan_reports::{Parser, Report};

fn parse(log: &[u8], chunk_bytes: usize) -> Report {
    let mut parser = Parser::new();
    log.chunks(chunk_bytes).for_each(|chunk| parser.feed(chunk));
    parser.finish()
}

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let report = parse(log, usize::MAX);
    assert_eq!(report, parse(log, 1 + log.len() % 97));

    let mut out = Vec::new();
    write_human(&report, false, &|_| None, &mut out).unwrap();
    write_json(&report, &mut out).unwrap();
    write_sarif(&report, &|_| None, &mut out).unwrap();
    assert!(!String::from_utf8(out).unwrap().contains(|c: char| c.is_control() && c != '\n'));
});
