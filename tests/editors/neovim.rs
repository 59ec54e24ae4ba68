//! Neovim with the real nvim-dap, whose licence keeps it out of this repository. The steps are in `neovim/*.lua`.
//!
//!     GPUSAN_NVIM_DAP=PATH cargo test -p gpusan-dap-tests --test editors -- --ignored neovim
//!
//! With `GPUSAN_RECORD=1` too, the conversations are saved in `tests/recordings`, for [`crate::replay`].

use crate::workspace::{Workspace, output};
use gpusan_dap_tests::tools;
use std::fs;

fn run(workspace: &Workspace, scenario: &str) {
    let plugin = std::env::var_os("GPUSAN_NVIM_DAP").expect("GPUSAN_NVIM_DAP names a checkout of nvim-dap");
    let plugin = fs::canonicalize(plugin).expect("GPUSAN_NVIM_DAP names a folder");
    let packages = workspace.path("data/nvim/site/pack/test/start");
    fs::create_dir_all(&packages).unwrap();
    std::os::unix::fs::symlink(plugin, packages.join("nvim-dap")).unwrap();
    workspace.set_up(&tools::adapter(), "neovim");

    let (root, conversation) = (tools::repo_root().canonicalize().unwrap(), workspace.path("conversation"));
    let mut neovim = workspace.command(tools::neovim());
    neovim.args(["--headless", "-n", "-c", "lua dofile(vim.env.STEPS .. '/user.lua')"]);
    neovim.env("STEPS", root.join("tests/editors/neovim")).env("SCENARIO", scenario).env("CONVERSATION", &conversation);
    assert_eq!(output(neovim.env("ROOT", &root).stdin(std::process::Stdio::null())), "done");
    if std::env::var_os("GPUSAN_RECORD").is_some() {
        let text = fs::read_to_string(conversation).unwrap().replace("\\/", "/");
        let text = text.replace(workspace.path("project").to_str().unwrap(), "${PROJECT}");
        let text = text.replace(root.to_str().unwrap(), "${ROOT}");
        fs::write(root.join(format!("tests/recordings/nvim-dap-{scenario}.jsonl")), text).unwrap();
    }
}

#[test]
#[ignore = "needs nvim-dap: set GPUSAN_NVIM_DAP"]
fn a_dump_with_the_lane_and_wave_commands() {
    run(&Workspace::with_dump(), "dump");
}

#[test]
#[ignore = "needs nvim-dap: set GPUSAN_NVIM_DAP"]
fn a_host_program_with_arguments() {
    run(&Workspace::with_host_program(), "host");
}

#[test]
#[ignore = "needs nvim-dap: set GPUSAN_NVIM_DAP"]
fn a_report() {
    run(&Workspace::with_report(), "report");
}

#[test]
#[ignore = "needs nvim-dap: set GPUSAN_NVIM_DAP"]
fn a_kernel_on_the_stand_in() {
    run(&Workspace::with_kernel(), "kernel");
}
