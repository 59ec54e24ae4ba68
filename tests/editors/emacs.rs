//! Emacs with the real dape, for `make test-emacs`. The steps are in `emacs/*.el`.

use crate::setup::{ODD_FOLDERS, adapter_in};
use crate::workspace::{Workspace, output};
use gpusan_dap_tests::tools;
use std::path::Path;
use std::process::Stdio;

fn run_with(adapter: &Path, workspace: &Workspace, scenario: &str) {
    workspace.set_up(adapter, "emacs");
    let steps = tools::repo_root().join("tests/editors/emacs");
    let mut emacs = workspace.command(tools::emacs());
    emacs.args(["--batch", "--quick", "--directory"]).arg(tools::dape().parent().unwrap());
    for file in [workspace.path("config/emacs/init.el"), steps.join("user.el"), steps.join("scenarios.el")] {
        emacs.arg("--load").arg(file);
    }
    emacs.args(["--eval", &format!("(user-plays #'scenario-{scenario})")]).env("ROOT", tools::repo_root());
    assert_eq!(output(emacs.stdin(Stdio::null())), "done");
}

fn run(workspace: &Workspace, scenario: &str) {
    run_with(&tools::adapter(), workspace, scenario);
}

#[test]
#[ignore = "needs Emacs and dape: make test-emacs"]
fn a_dump_with_the_console_commands() {
    run(&Workspace::with_dump(), "dump");
}

#[test]
#[ignore = "needs Emacs and dape: make test-emacs"]
fn a_host_program_with_arguments() {
    run(&Workspace::with_host_program(), "host");
}

#[test]
#[ignore = "needs Emacs and dape: make test-emacs"]
fn a_kernel_on_the_stand_in() {
    run(&Workspace::with_kernel(), "kernel");
}

#[test]
#[ignore = "needs Emacs and dape: make test-emacs"]
fn the_end_of_the_debugger_is_explained() {
    run(&Workspace::with_host_program(), "crash");
}

#[test]
#[ignore = "needs Emacs and dape: make test-emacs"]
fn a_report_with_any_path_to_the_adapter() {
    for folder in ODD_FOLDERS {
        let workspace = Workspace::with_report();
        run_with(&adapter_in(&workspace, folder), &workspace, "report");
    }
}
