//! The examples do what their READMEs say.

use crate::setup::{assert_no_warning, configurations, vs_code};
use crate::terminal::Helix;
use crate::workspace::{Workspace, assert_has, output};
use gpusan_dap_tests::{Rows, rocm, tools};
use std::fs;
use std::process::Command;

const STOP: u32 = 19;

fn copy_of(example: &str) -> Workspace {
    let workspace = Workspace::new();
    let folder = tools::repo_root().join("examples").join(example).join(".");
    output(workspace.command("cp").arg("-r").arg(folder).arg("."));
    workspace
}

fn read(workspace: &Workspace, file: &str) -> String {
    fs::read_to_string(workspace.path("project").join(file)).unwrap()
}

fn make(workspace: &Workspace) -> Command {
    let mut make = workspace.command("make");
    make.arg("--always-make");
    make
}

fn make_for_stand_in(workspace: &Workspace) {
    let compiler = tools::stand_in().with_file_name("hipcc-stand-in");
    let headers = tools::repo_root().join("tests/editors/hip_on_stand_in");
    output(make(workspace).env("HIPCC", compiler).env("CPLUS_INCLUDE_PATH", headers));
}

fn walk_to_the_bug(workspace: &Workspace, source: &str, wave_size: i64) {
    // The two examples are one program, and each README shows its vendor's usual waves.
    let example = if wave_size == 64 { "hip" } else { "cuda" };
    let readme = fs::read_to_string(tools::repo_root().join("examples").join(example).join("README.md")).unwrap();
    let configuration = &configurations(workspace, &read(workspace, ".vscode/launch.json"))[0];
    let mut editor = vs_code(workspace);
    editor.launch(configuration.clone());
    editor.break_if(workspace.path("project").join(source), STOP.into(), "item 127");
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    let (top, locals) = (editor.top(), editor.locals());
    for name in ["here", "next"] {
        assert_has(&readme, &format!("{name} = {}\n", locals.named(name).value));
    }
    assert_eq!(editor.watch(&top, "tile[64]").value, "640");
    editor.resume("continue");
    assert_eq!(editor.event("exited")["exitCode"], 1);
    assert_has(&readme, &format!("./slope\n{}```", editor.output("stdout").replace('\r', "")));
    assert_no_warning(&mut editor, configuration);
}

fn mend(workspace: &Workspace, source: &str) {
    let mended = read(workspace, source).replace("in[tid + 1]", "in[gid + 1]");
    fs::write(workspace.path("project").join(source), mended).unwrap();
}

#[test]
fn the_hip_example_leads_to_its_bug_on_the_stand_in() {
    let workspace = copy_of("hip").on_stand_in();
    make_for_stand_in(&workspace);
    walk_to_the_bug(&workspace, "slope.hip", 64);

    std::os::unix::fs::symlink(tools::adapter(), workspace.path("bin/gpusan-dap")).unwrap();
    let helix = Helix::open_as_it_is(&workspace, "slope.hip");
    helix.command(":debug-start slope", "stopped because of entry");
    helix.evaluate("break slope.hip:19 item 127", "Breakpoint at");
    helix.run_to("c", STOP);
    helix.lists(&["lane 63: 640)"]);
    drop(helix);

    mend(&workspace, "slope.hip");
    make_for_stand_in(&workspace);
    let mut editor = vs_code(&workspace);
    editor.launch(configurations(&workspace, &read(&workspace, ".vscode/launch.json")).remove(0));
    editor.go();
    assert_eq!(editor.event("exited")["exitCode"], 0);
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn the_cuda_example_leads_to_its_bug_on_a_gpu() {
    let workspace = copy_of("cuda");
    output(&mut make(&workspace));
    walk_to_the_bug(&workspace, "slope.cu", 32);
    mend(&workspace, "slope.cu");
    output(&mut make(&workspace));
    assert_eq!(output(&mut workspace.command(workspace.path("project/slope"))), "0 of 256 are wrong\n");
}

#[test]
#[ignore = "needs an AMD GPU: make test-gpu"]
fn the_hip_example_leads_to_its_bug_on_rocgdb() {
    let workspace = copy_of("hip");
    std::os::unix::fs::symlink(tools::rocgdb(), workspace.path("bin/rocgdb")).unwrap();
    let flags = format!("-g -O0 --offload-arch={}", rocm::target());
    output(make(&workspace).env("HIPCC", tools::hipcc()).env("HIPFLAGS", flags));
    walk_to_the_bug(&workspace, "slope.hip", rocm::wave_size());
}

#[test]
fn their_configurations_give_no_warning() {
    for (example, source) in [("hip", "slope.hip"), ("cuda", "slope.cu")] {
        let workspace = copy_of(example);
        // Any program serves to have the keys read.
        output(workspace.command("cp").arg(tools::compile("tests/programs/plain.c", &[])).arg("slope"));
        let tasks: serde_json::Value = serde_json::from_str(&read(&workspace, ".vscode/tasks.json")).unwrap();
        for configuration in configurations(&workspace, &read(&workspace, ".vscode/launch.json")) {
            assert_eq!(configuration["preLaunchTask"], tasks["tasks"][0]["label"]);
            let mut editor = vs_code(&workspace);
            editor.launch(configuration.clone());
            editor.go();
            editor.event("exited");
            assert_no_warning(&mut editor, &configuration);
        }
        std::os::unix::fs::symlink(tools::adapter(), workspace.path("bin/gpusan-dap")).unwrap();
        Helix::open_as_it_is(&workspace, source).command(":debug-start slope", "stopped because of entry");
    }
}
