//! `until` and Step Back on a host thread, with each real gdb.

use super::until;
use crate::rig::{assert_has, host_at, host_source, value};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::path::PathBuf;

on_every_gdb!(a_host_thread_is_stepped_and_recorded);

fn a_host_thread_is_stepped_and_recorded(gdb: PathBuf) {
    let mut editor = host_at("overflow.c", 12, &gdb, json!({}));
    assert_has(until(&mut editor, "year == 3"), "overflow.c:13 made `year == 3` true, after");
    let reply = until(&mut editor, "inf");
    assert_has(&reply, "overflow.c:6 made `square` an infinity, after");
    assert_has(&reply, "Before that line: x = 1.3407807929942597e+154");
    assert_has(until(&mut editor, "nan"), "overflow.c:16 made `books[1]` a NaN");
    editor.step("stepBack");
    assert_eq!((value(&mut editor, "books[1]"), value(&mut editor, "debt")), ("0".into(), "inf".into()));
    editor.step("continue");
    assert_has(until(&mut editor, "nan"), "The thread is at the end of main.");
}

#[test]
fn optimised_code_is_not_said_to_be_free_of_infinities() {
    let program = tools::compile(host_source("overflow.c"), &["-O2", "-fno-inline"]);
    let mut editor = host_at("overflow.c", 14, &tools::gdb(), json!({"program": program}));
    editor.break_at(host_source("overflow.c"), &[]);
    let reply = until(&mut editor, "inf");
    println!("{reply}");
    assert_has(reply.lines().next().unwrap(), " an infinity");
}
