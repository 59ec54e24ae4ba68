//! Large and broken values, machine code, and the rest of what a native adapter answers.

use crate::rig::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Editor, Row, Rows, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

on_every_gdb!(
    huge_arrays_and_vectors_are_paged,
    one_bad_variable_spoils_no_other,
    a_hover_changes_nothing,
    a_call_that_goes_wrong_leaves_the_stop_as_it_was,
    expressions_and_memory_can_be_written,
    host_code_is_disassembled_and_stepped,
    a_step_out_shows_what_was_returned,
    goto_stays_within_the_function,
    the_console_completes_and_never_waits_for_input,
    modules_sources_and_lines_are_listed,
);
and_on_intel!(at_faults: kernel_code_is_disassembled_with_its_lines);

fn objects_at(gdb: &Path, line: i64) -> Editor {
    let mut editor = launch_on_host("objects.cpp", gdb, json!({}));
    editor.break_at(host_source("objects.cpp"), &[line]);
    editor.go();
    editor.stopped();
    editor
}

fn page(editor: &mut Editor, array: &Row, start: i64, count: i64) -> Vec<String> {
    let body = editor.request(
        "variables",
        json!({"variablesReference": array.reference, "filter": "indexed", "start": start, "count": count}),
    );
    body["variables"].as_array().unwrap().iter().map(|row| row["value"].as_str().unwrap().to_owned()).collect()
}

fn huge_arrays_and_vectors_are_paged(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 34);
    let (top, locals) = (editor.top(), editor.locals());
    for array in [&editor.watch(&top, "big"), locals.named("many")] {
        assert_eq!(array.raw["indexedVariables"], 1_000_000);
        assert_eq!(page(&mut editor, array, 999_900, 100), numbers(999_900..1_000_000));
        let coarse = editor.children(array);
        let fine = editor.children(&coarse[99]);
        assert_eq!((coarse.len(), fine[99].name.as_str()), (100, "[999900..999999]"));
        assert_eq!(editor.children(&fine[99]).named("[999999]").value, "999999");
    }
    assert_has(&page(&mut editor, locals.named("unready"), 5, 2)[1], "Cannot access memory");
}

fn one_bad_variable_spoils_no_other(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 34);
    let (top, locals) = (editor.top(), editor.locals());
    assert_has(&locals.named("lost").value, "Cannot access memory");
    assert_has(&editor.children(locals.named("wild"))[0].value, "Cannot access memory");
    assert_eq!(
        [&locals.named("alias").value, &editor.watch(&top, "alias").value, &locals.named("sum").value],
        ["5", "5", "15"]
    );
    let members = editor.children(locals.named("part"));
    assert_eq!(
        (members.names(), &owns(&members)[..3]),
        (vec!["Named::id", "id", "whole", "ratio"], &["1", "2", "5"][..])
    );
}

#[test]
fn pretty_printers_shape_the_rows() {
    let script = host_source("pair_printer.py");
    let mut editor = launch_on_host(
        "long_loop.c",
        &tools::gdb_18(),
        json!({"setupCommands": [format!("source {}", script.display())]}),
    );
    editor.break_if(host_source("long_loop.c"), 6, "i == 3");
    editor.go();
    editor.stopped();
    let pair = editor.locals().named("pair").clone();
    assert!(pair.value.starts_with("a pair = {[0] = 3,"), "{pair:?}");
    let first = editor.children(&pair);
    assert_eq!(owns(&first[..3]), ["3", "4", "5"]);
    assert_eq!(editor.children(first.named("[more]"))[0].value, "203", "an endless printer is read a page at a time");
}

fn a_hover_changes_nothing(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 38);
    let top = editor.top();
    for expression in [
        "launch_missiles()",
        "sum++",
        "sum = 0",
        "(*launch_missiles)()",
        "(&launch_missiles)[0]()",
        "many[launch_missiles ()]",
    ] {
        assert!(
            editor
                .try_request("evaluate", json!({"expression": expression, "frameId": top.id, "context": "hover"}))
                .is_err(),
            "{expression}"
        );
    }
    assert_eq!(
        editor.request("evaluate", json!({"expression": "part.id", "frameId": top.id, "context": "hover"}))["result"],
        "2"
    );
    assert_eq!(value(&mut editor, "missiles + sum"), "115");
    assert_has(editor.try_console("*wild = 1").unwrap_err(), "Cannot access memory");
    assert_eq!(
        (editor.console("(*launch_missiles)()"), value(&mut editor, "missiles")),
        ("1".into(), "1".into()),
        "the console calls, once"
    );
}

fn a_call_that_goes_wrong_leaves_the_stop_as_it_was(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 38);
    editor.break_at(host_source("objects.cpp"), &[10]);
    let top = editor.top();
    assert_eq!(editor.watch(&top, "launch_missiles()").value, "1");
    assert_has(editor.try_watch(&top, "(unsigned long)puts((char *)8)").unwrap_err(), "restored the context");
    assert_has(editor.try_console("(int)pause()").unwrap_err(), "restored the context");
    assert_eq!(editor.watch(&top, "sum").value, "115");
    assert_eq!(editor.take_events("stopped").len(), 0);
}

fn expressions_and_memory_can_be_written(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 38);
    let top = editor.top();
    let set = editor.request(
        "setExpression",
        json!({"expression": "sum", "value": "255", "frameId": top.id, "format": {"hex": true}}),
    );
    assert_eq!(set["value"], "0xff");
    let address = editor.watch(&top, "&part.whole").raw["memoryReference"].clone();
    assert_eq!(
        editor.request("writeMemory", json!({"memoryReference": address, "offset": 1, "data": "AQ=="}))["bytesWritten"],
        1
    );
    assert!(editor.try_request("writeMemory", json!({"memoryReference": "0x8", "data": "AQ=="})).is_err());
    editor.resume("continue");
    editor.event("exited");
    assert_eq!(editor.output("stdout"), "255 0 261\n");
}

mod on_the_gpu {
    use super::*;
    and_on_intel!(while_running: local_memory_can_be_written_and_an_instruction_stepped);

    fn local_memory_can_be_written_and_an_instruction_stepped(rig: Rig) {
        let mut editor = rig.tile_at(18, 70);
        let top = editor.top();
        let tile = editor.scope(&top, rig.local_memory()).remove(0);
        editor.request(
            "writeMemory",
            json!({"memoryReference": tile.raw["memoryReference"], "offset": 8, "data": "AADAPw=="}),
        );
        assert_eq!(value(&mut editor, "tile,4"), "{64, 65, 1.5, 67}");
        step_instruction(&mut editor);
        assert_ne!(editor.top().raw["instructionPointerReference"], top.raw["instructionPointerReference"]);
        assert_eq!(value(&mut editor, "gid"), "70");
    }
}

fn step_instruction(editor: &mut Editor) {
    let thread = editor.thread;
    editor.request("next", json!({"threadId": thread, "granularity": "instruction"}));
    editor.stopped();
}

/// The instructions from 200 before the top frame's to 200 after, as VS Code asks.
fn around_the_pc(editor: &mut Editor) -> Vec<Value> {
    let pc = editor.top().raw["instructionPointerReference"].clone();
    let body = editor
        .request("disassemble", json!({"memoryReference": pc, "instructionOffset": -200, "instructionCount": 400}));
    let instructions = body["instructions"].as_array().unwrap().clone();
    let addresses: Vec<_> = instructions
        .iter()
        .map(|row| u64::from_str_radix(&row["address"].as_str().unwrap()[2..], 16).unwrap())
        .collect();
    assert!(addresses.len() == 400 && addresses.is_sorted_by(|a, b| a < b), "{addresses:x?}");
    assert_eq!(instructions[200]["address"], pc);
    instructions
}

fn host_code_is_disassembled_and_stepped(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 19);
    let instructions = around_the_pc(&mut editor);
    assert_eq!(
        (&instructions[200]["line"], &instructions[200]["location"]["name"]),
        (&json!(19), &json!("objects.cpp"))
    );
    assert!(instructions[..200].iter().any(|row| row["line"] == 10), "the function before is there too");
    step_instruction(&mut editor);
    assert_eq!(editor.top().raw["instructionPointerReference"], instructions[201]["address"]);
    editor.request(
        "setInstructionBreakpoints",
        json!({"breakpoints": [{"instructionReference": instructions[202]["address"]}]}),
    );
    assert_eq!(editor.step("continue")["reason"], "instruction breakpoint");
    let nowhere = editor.request("disassemble", json!({"memoryReference": "0x8", "instructionCount": 2}));
    assert_eq!(
        nowhere["instructions"],
        json!([{"address": "0x8", "instruction": "??"}, {"address": "0x9", "instruction": "??"}])
    );
}

fn kernel_code_is_disassembled_with_its_lines(rig: Rig) {
    let mut editor = rig.fault("halt");
    let instructions = around_the_pc(&mut editor);
    assert!(instructions[190..210].iter().any(|row| row["line"] == 8 && row["location"]["name"] == "halt.cu"));
    assert!(
        instructions[200]["symbol"].as_str().unwrap().contains("scale") && instructions[200]["instruction"] != "??"
    );
    assert_eq!(instructions[200].get("instructionBytes").is_some(), !rig.is_nvidia(), "cuda-gdb's would be zeros");
}

fn a_step_out_shows_what_was_returned(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 17);
    editor.step("stepOut");
    assert_eq!(editor.locals().named("(returned)").value, "15");
    editor.step("next");
    assert!(!editor.locals().names().contains(&"(returned)"));
}

fn goto_stays_within_the_function(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 34);
    let mut goto = |line: i64| {
        let targets =
            editor.request("gotoTargets", json!({"source": {"path": host_source("objects.cpp")}, "line": line}));
        let thread = editor.thread;
        editor.try_request("goto", json!({"threadId": thread, "targetId": targets["targets"][0]["id"]}))
    };
    assert_has(goto(19).unwrap_err(), "not in main");
    goto(38).unwrap();
    assert_eq!(editor.stopped()["reason"], "goto");
    editor.resume("continue");
    editor.event("exited");
    assert_eq!(editor.output("stdout"), "15 0 5\n");
}

fn the_console_completes_and_never_waits_for_input(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 38);
    let top = editor.top();
    for (text, expected) in
        [("1 + garb", "garbage"), ("part.wh", "whole"), ("regi", "registers"), ("-exec info thr", "threads")]
    {
        let body = editor.request("completions", json!({"text": text, "column": text.len() + 1, "frameId": top.id}));
        assert!(body["targets"].as_array().unwrap().iter().any(|target| target["label"] == expected), "{text}: {body}");
    }
    for command in ["commands", "define x", "python", "shell", "if 1"] {
        assert_has(editor.try_console(&format!("-exec {command}")).unwrap_err(), "would wait for input");
    }
    assert_eq!(editor.console("-exec shell cat; echo after"), "after");
    assert!(editor.try_console("-exec python input()").is_err());
    assert_eq!(editor.console("sum"), "115");
}

fn modules_sources_and_lines_are_listed(gdb: PathBuf) {
    let mut editor = objects_at(&gdb, 38);
    let modules = editor.request("modules", json!({}));
    let names: Vec<_> =
        modules["modules"].as_array().unwrap().iter().map(|module| module["name"].as_str().unwrap()).collect();
    assert!(names[0].starts_with("objects") && names.iter().any(|name| name.starts_with("libc.so")), "{names:?}");
    let source = json!(host_source("objects.cpp"));
    assert!(
        editor.request("loadedSources", Value::Null)["sources"]
            .as_array()
            .unwrap()
            .iter()
            .any(|loaded| loaded["path"] == source)
    );
    let lines = editor.request("breakpointLocations", json!({"source": {"path": source}, "line": 19, "endLine": 22}));
    assert_eq!(lines["breakpoints"], json!([{"line": 19}, {"line": 20}, {"line": 22}]));
}

#[test]
fn a_slow_read_shows_progress_and_can_be_cancelled() {
    let mut editor = objects_at(&tools::gdb(), 38);
    let busy = editor.send("evaluate", json!({"expression": "-exec shell sleep 3", "context": "repl"}));
    let read = editor.send("evaluate", json!({"expression": "sum", "context": "watch"}));
    assert_eq!(editor.event_where("progressStart", |body| body["requestId"] == busy)["cancellable"], false);
    editor.request("cancel", json!({"requestId": read}));
    assert_eq!(editor.try_result(read), Err("cancelled".into()));
    editor.event_where("progressEnd", |body| body["progressId"] == busy.to_string().as_str());
    assert_eq!(value(&mut editor, "sum"), "115");
}

#[test]
fn a_step_cancels_the_reads_before_it_and_does_not_wait_for_their_lanes() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = Rig::StandIn(&[]).launch_in(Kind::VsCode, "tile", json!({"logFile": log.path()}));
    editor.break_if(kernel_source("tile"), 18, "item 0");
    editor.go();
    editor.stopped();
    let top = editor.top();
    let locals = json!({"variablesReference": editor.scopes(&top).named("Locals").reference});
    let signal = |editor: &Editor, name| {
        let kill = format!("kill -{name} {}", editor.pid());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    };
    // So that the requests arrive together.
    signal(&editor, "STOP");
    let reads = [(); 3].map(|()| editor.send("variables", locals.clone()));
    let thread = json!({"threadId": editor.thread});
    editor.send("next", thread);
    signal(&editor, "CONT");
    editor.stopped();
    assert_eq!(reads.map(|read| editor.try_result(read)), [(); 3].map(|()| Err("cancelled".into())));
    assert!(std::fs::read_to_string(log.path()).unwrap().matches("-stack-list-variables").count() <= 1);
}

#[test]
fn a_thousand_steps_leave_memory_and_variable_objects_flat() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = launch_on_host("long_loop.c", &tools::gdb(), json!({"stopAtEntry": true, "logFile": log.path()}));
    editor.go();
    editor.stopped();
    let resident_pages = |editor: &Editor| -> u64 {
        std::fs::read_to_string(format!("/proc/{}/statm", editor.pid()))
            .unwrap()
            .split(' ')
            .nth(1)
            .unwrap()
            .parse()
            .unwrap()
    };
    let mut warm = 0;
    for step in 0..2000 {
        let locals = editor.locals();
        assert_eq!(editor.children(locals.named("pair")).len(), 2);
        editor.step("next");
        // By then the recording for Step Back is full.
        warm = if step == 1100 { resident_pages(&editor) } else { warm };
    }
    assert!(resident_pages(&editor) < warm + warm / 20, "{warm} pages grew to {}", resident_pages(&editor));
    let log = std::fs::read_to_string(log.path()).unwrap();
    assert_eq!((log.matches("-var-create").count(), log.matches("^done,ndeleted").count()), (2000, 2000));
}
