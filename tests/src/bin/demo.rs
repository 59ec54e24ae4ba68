//! `make demo`: opens two bundled dumps through DAP and prints what an editor would show.

use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, Row, Rows, tools};
use serde_json::json;

const WIDTH: usize = 118;

fn show(rows: &[Row], limit: usize) {
    for row in rows.iter().take(limit) {
        let line = format!("  {} = {}", row.name, row.value);
        let cut = if line.chars().count() > WIDTH { "…" } else { "" };
        println!("{}{cut}", line.chars().take(WIDTH).collect::<String>());
    }
    if rows.len() > limit {
        println!("  … and {} more", rows.len() - limit);
    }
}

fn open(dump: &str, build: &str) -> Editor {
    let mut editor = Editor::new(Kind::VsCode, Client::start_unchecked());
    editor.launch(json!({"coreDumpPath": tools::core(dump), "cwd": tools::repo_root().join("tests/kernels")}));
    editor.go();
    println!("A CRASH IN {build}\n  {}", editor.stopped()["description"].as_str().unwrap_or_default());
    editor
}

fn main() {
    let mut editor = open("optimised/gather-li", "AN OPTIMISED BUILD");
    let top = editor.top();
    println!("\nLANES 12 TO 14");
    show(&editor.scope(&top, "Lanes")[12..=14], usize::MAX);
    editor.disconnect();

    println!();
    let mut editor = open("halt-8", "A DEBUG BUILD");

    println!("\nTHREADS");
    editor.threads().iter().for_each(|thread| println!("  {}", thread.name));

    println!("\nCALL STACK");
    let stack = editor.stack();
    for frame in &stack {
        println!("  {} at {}:{}", frame.name, frame.path.as_deref().unwrap_or("?"), frame.line);
    }

    for frame in &stack {
        println!("\nLOCALS of {}", frame.name);
        show(&editor.scope(frame, "Locals"), usize::MAX);
    }
    let kernel = stack.last().expect("the dump has a stack");
    println!("\ngid in {}, expanded", kernel.name);
    let locals = editor.scope(kernel, "Locals");
    show(&editor.children(locals.named("gid")), 4);

    for (scope, limit) in [("Lanes", 4), ("Shared Memory", 4), ("Dispatch", usize::MAX)] {
        println!("\n{}", scope.to_uppercase());
        show(&editor.scope(&stack[0], scope), limit);
    }
    println!("\nVECTOR REGISTERS");
    let groups = editor.scope(&stack[0], "Registers");
    show(&editor.children(groups.named("Vector")), 3);

    println!("\nCONSOLE");
    for line in ["waves", "memory local#0x400 8 f32", "lane 6", "gid"] {
        println!("  > {line}");
        editor.console(line).lines().for_each(|reply| println!("  {reply}"));
    }
    editor.disconnect();
}
