//! `make demo`: explains an optimised kernel's crash, then opens a debug build's dump as an editor would.

use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, Row, Rows, tools};
use serde_json::json;
use std::process::Command;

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

/// Runs the command that the README shows, as a user would in the checkout.
fn triage(dump: &str) {
    let arguments = ["triage", "--core", &format!("tests/cores/optimised/{dump}.nvcore.xz")];
    println!("\n$ gpusan-dap {}", arguments.join(" "));
    let mut command = Command::new(tools::adapter());
    command.args(arguments).current_dir(tools::repo_root()).env("PATH", tools::search_path());
    let status = command.status().expect("the adapter starts");
    assert_eq!(status.code(), Some(1), "triage finds the dump's fault");
}

fn main() {
    println!("A CRASH IN AN OPTIMISED BUILD (nvcc -O3 -lineinfo)");
    triage("gather-li");
    println!("\n\nWHAT AN EDITOR SHOWS OF A DEBUG BUILD (tests/cores/halt-8.nvcore.xz)\n");
    editor_view("halt-8");
}

fn editor_view(dump: &str) {
    let mut editor = Editor::new(Kind::VsCode, Client::start_unchecked());
    editor.launch(json!({"coreDumpPath": tools::core(dump), "cwd": tools::repo_root().join("tests/kernels")}));
    editor.go();
    println!("{}", editor.stopped()["description"].as_str().unwrap_or_default());

    println!("\nCALL STACK");
    let stack = editor.stack();
    for frame in &stack {
        println!("  {} at {}:{}", frame.name, frame.path.as_deref().unwrap_or("?"), frame.line);
    }

    let kernel = stack.last().expect("the dump has a stack");
    for (scope, limit) in [("Locals", 6), ("Lanes", 2), ("Shared Memory", 1)] {
        println!("\n{} of {}", scope.to_uppercase(), kernel.name);
        show(&editor.scope(kernel, scope), limit);
    }
    println!("\nVECTOR REGISTERS");
    let groups = editor.scope(&stack[0], "Registers");
    show(&editor.children(groups.named("Vector")), 3);

    println!("\nCONSOLE");
    for line in ["waves", "find gid == 200"] {
        println!("  > {line}");
        editor.console(line).lines().for_each(|reply| println!("  {reply}"));
    }
    editor.disconnect();
}
