//! What `setup` prints, beside the user's own configuration and wherever the adapter is.

use crate::terminal::Helix;
use crate::workspace::{Workspace, assert_has, output};
use gpusan_dap_tests::{Client, Editor, editor::Kind, tools};
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub const ODD_FOLDERS: [&[u8]; 2] = ["it's \"é\" \\n ]] $HOME %s {0} COMMAND\t\n\x7f".as_bytes(), b"not \xff Unicode"];

pub fn adapter_in(workspace: &Workspace, folder: &[u8]) -> PathBuf {
    let copy = workspace.path(OsStr::from_bytes(folder)).join("gpusan-dap");
    fs::create_dir(copy.parent().unwrap()).unwrap();
    // In another process, as a file that this one had open for writing might be too busy to run.
    output(workspace.command("cp").arg(tools::adapter()).arg(&copy));
    copy
}

/// Runs Lua in Neovim after its configuration, with empty tables in the place of nvim-dap.
fn in_neovim(workspace: &Workspace, before: &str, after: &str) -> String {
    let script = format!(
        "dap = {{ adapters = {{}}, configurations = {{}}, listeners = {{ before = {{ event_stopped = {{}}, scopes = {{}} }} }} }}\n\
         package.loaded.dap = dap\n{before}\ndofile(vim.fn.stdpath('config') .. '/after/plugin/gpusan.lua')\n{after}"
    );
    fs::write(workspace.path("script.lua"), script).unwrap();
    output(workspace.command(tools::neovim()).args(["--clean", "-l"]).arg(workspace.path("script.lua")))
}

#[test]
fn any_path_to_the_adapter_works() {
    for folder in ODD_FOLDERS {
        let workspace = Workspace::with_report();
        let adapter = adapter_in(&workspace, folder);
        workspace.set_up(&adapter, "neovim");
        let run = "io.write(vim.system({ dap.adapters['gpusan-gdb'].command, '--version' }):wait().stdout)";
        assert_has(&in_neovim(&workspace, "", run), "gpusan-dap ");

        workspace.set_up(&adapter, "helix");
        let helix = Helix::open_as_it_is(&workspace, "bugs.cu");
        helix.command(":debug-start report overrun.log", "stopped");
        helix.is_on_line(9);
    }
}

#[test]
fn neovim_keeps_the_users_configurations_and_knows_gpu_files() {
    let workspace = Workspace::new();
    workspace.set_up(&tools::adapter(), "neovim");
    workspace.set_up(&tools::adapter(), "neovim");
    fs::write(workspace.path("project/kernel.cl"), "// Adds.\nkernel void add(global int *a) {}\n").unwrap();
    fs::write(workspace.path("project/lisp.cl"), "(defun __kernel () 1)\n").unwrap();
    let own = "dap.configurations.cpp = { { name = 'mine' } }; dap.configurations.c = dap.configurations.cpp";
    let list = "for _, file in ipairs({ 'a.c', 'a.cu', 'a.cuh', 'a.hip', 'kernel.cl', 'lisp.cl', 'a.F90', 'a.cuf', 'a.py' }) do
        vim.cmd.edit(file)
        io.write(vim.bo.filetype, ' ', #(dap.configurations[vim.bo.filetype] or {}), ', ')
      end
      io.write(dap.configurations.cpp[1].name)";
    assert_eq!(
        in_neovim(&workspace, own, list),
        "c 7, cuda 6, cuda 6, cuda 6, opencl 6, lisp 0, fortran 6, fortran 6, python 6, mine"
    );
}

#[test]
fn helix_keeps_highlighting_and_the_users_settings() {
    let workspace = Workspace::new();
    let own = "[language-server.mine]\ncommand = \"my-server\"\n\n\
        [[language]]\nname = \"cpp\"\nlanguage-servers = [\"mine\"]\n\n\
        [[language]]\nname = \"fortran\"\nfile-types = [\"ftn\"]";
    fs::write(workspace.path("config/helix/languages.toml"), own).unwrap();
    workspace.set_up(&tools::adapter(), "helix");
    let health = |language| output(workspace.command(tools::helix()).args(["--health", language]));
    assert_has(&health("cpp"), "my-server");
    for language in ["c", "cpp", "opencl", "fortran", "python"] {
        let health = health(language);
        assert_has(&health, "gpusan-dap");
        assert_has(health.lines().find(|line| line.starts_with("Highlight")).unwrap(), "✓");
    }
    let helix = Helix::open_as_it_is(&workspace, "a.c");
    for (file, language) in [("a.ftn", "fortran"), ("a.hip", "cpp"), ("a.cl", "opencl"), ("a.cuh", "cpp")] {
        helix.command(&format!(":open {file}"), "");
        assert_eq!(helix.command(":set-language", language), language);
    }
}

#[test]
fn helix_keeps_the_users_debugger_for_python() {
    let workspace = Workspace::new();
    let own = "[[language]]\nname = \"python\"\n\n[language.debugger]\nname = \"debugpy\"\ntransport = \"stdio\"\n\
        command = \"my-debugpy\"\ntemplates = []\n";
    fs::write(workspace.path("config/helix/languages.toml"), own).unwrap();
    workspace.set_up(&tools::adapter(), "helix");
    assert_has(&output(workspace.command(tools::helix()).args(["--health", "python"])), "my-debugpy");
}

#[test]
fn helix_takes_cuda_fortran_for_fortran() {
    let workspace = Workspace::new();
    let helix = Helix::open(&workspace, "a.cuf");
    assert_eq!(helix.command(":set-language", "fortran"), "fortran");
}

/// A `launch.json`'s configurations as VS Code would send them.
pub fn configurations(workspace: &Workspace, launch_json: &str) -> Vec<Value> {
    let text = launch_json.replace("${workspaceFolder}", workspace.path("project").to_str().unwrap());
    serde_json::from_str::<Value>(&text).unwrap()["configurations"].as_array().unwrap().clone()
}

pub fn vs_code(workspace: &Workspace) -> Editor {
    Editor::new(Kind::VsCode, Client::start_with(|adapter| workspace.surround(adapter)))
}

/// Every warning about a key names it in backquotes.
#[track_caller]
pub fn assert_no_warning(editor: &mut Editor, configuration: &Value) {
    let console = editor.output("console");
    let mut keys = configuration.as_object().unwrap().keys();
    assert!(!keys.any(|key| console.contains(&format!("`{key}`"))), "{console}");
}

#[test]
fn the_launch_json_starts_a_program_a_dump_and_a_report() {
    let cases = [(Workspace::with_host_program(), 7), (Workspace::with_dump(), 8), (Workspace::with_report(), 9)];
    for (at, (workspace, line)) in cases.into_iter().enumerate() {
        let printed = output(workspace.command(tools::adapter()).args(["setup", "vscode"]))
            .replace("${input:program}", "plain")
            .replace("${input:dump}", "halt.nvcore")
            .replace("${input:report}", "overrun.log");
        let configuration = &configurations(&workspace, &printed)[at];
        let mut editor = vs_code(&workspace);
        editor.launch(configuration.clone());
        editor.break_at(workspace.path("project/plain.c"), &[7]);
        editor.go();
        editor.stopped();
        assert_eq!(editor.top().line, line);
        assert_no_warning(&mut editor, configuration);
    }
}

#[test]
#[should_panic(expected = "`progam`")]
fn a_misspelt_key_would_be_noticed() {
    let workspace = Workspace::with_report();
    let configuration = serde_json::json!({"sanitizerReport": "overrun.log", "progam": "plain"});
    let mut editor = vs_code(&workspace);
    editor.launch(configuration.clone());
    editor.go();
    assert_no_warning(&mut editor, &configuration);
}
