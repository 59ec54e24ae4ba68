//! A view with nothing to show says why, and what to do.

use crate::rig::*;
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;

/// A dump in a folder that has no sources.
fn without_sources(name: &str) -> Editor {
    let mut editor = Editor::vscode();
    editor.launch(json!({"coreDumpPath": tools::core(name), "cwd": tools::repo_root().join("docs")}));
    editor.go();
    editor.stopped();
    editor
}

#[test]
fn a_missing_source_is_named_once_with_the_key_that_finds_it() {
    let mut editor = without_sources("wild");
    editor.stack();
    editor.stack();
    let console = editor.output("console");
    assert_eq!(console.matches("bugs.cu was not found on this machine").count(), 1, "{console}");
    assert_has(console, "`sourceFileMap`");
}

#[test]
fn only_the_extension_gets_a_page_for_code_without_lines() {
    let mut editor = without_sources("optimised/gather-no");
    assert_eq!(editor.top().raw.get("source"), None);
    editor.request("gpusan/display", json!({"hex": false}));
    let source = editor.top().raw["source"].clone();
    let page = editor.request("source", json!({"sourceReference": source["sourceReference"], "source": source}));
    assert_has(page["content"].as_str().unwrap(), "nvcc: -g -G");
}

#[test]
fn a_warp_that_had_ended_is_not_called_a_host_thread() {
    let mut editor = without_sources("optimised/store-null-li");
    let refusal = editor.try_request("gpusan/lanes", json!({"locals": true})).unwrap_err();
    assert_has(refusal, "The warp that faulted had ended");
}

#[test]
fn a_program_without_debug_information_is_named_before_it_runs() {
    let console_at_start = |flag| {
        let mut editor = Editor::vscode();
        editor.launch(json!({"program": tools::compile(host_source("plain.c"), &[flag]), "stopAtEntry": true}));
        editor.break_at(host_source("plain.c"), &[8]);
        editor.go();
        editor.stopped();
        editor.output("console")
    };
    assert_has(console_at_start("-g0"), "has no debug information, so it will not stop at plain.c:8");
    assert!(!console_at_start("-g").contains("no debug information"));
}
