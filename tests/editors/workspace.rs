//! A user's project and home, apart from the real ones.

use gpusan_dap_tests::tools;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Workspace {
    root: TempDir,
}

impl Workspace {
    pub fn new() -> Self {
        let workspace = Self { root: tempfile::tempdir().unwrap() };
        for folder in ["project", "bin", "config/emacs", "config/helix", "config/nvim/after/plugin"] {
            fs::create_dir_all(workspace.path(folder)).unwrap();
        }
        workspace
    }

    pub fn with_dump() -> Self {
        let workspace = Self::new();
        workspace.copy("tests/kernels/halt.cu");
        symlink(tools::core("halt-8"), workspace.path("project/halt.nvcore")).unwrap();
        workspace
    }

    pub fn with_report() -> Self {
        let workspace = Self::new();
        workspace.copy("tests/kernels/bugs.cu");
        workspace.copy("reports/tests/logs/nvidia/overrun.log");
        workspace
    }

    pub fn with_host_program() -> Self {
        let workspace = Self::new();
        workspace.copy("tests/programs/plain.c");
        output(workspace.command("cc").args(["-g", "-O0", "plain.c", "-o", "plain"]));
        workspace
    }

    /// `tile` is a kernel for the stand-in.
    pub fn with_kernel() -> Self {
        let workspace = Self::new().on_stand_in();
        let source = tools::repo_root().join("tests/kernels/tile.cu");
        symlink(rocgdb_stand_in::build_kernel(&source, &tools::artifacts_dir()), workspace.path("project/tile"))
            .unwrap();
        workspace
    }

    /// The stand-in's programs hold no device code, so it is found under the name of the host's debugger.
    pub fn on_stand_in(self) -> Self {
        symlink(tools::stand_in(), self.path("bin/gdb")).unwrap();
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(name)
    }

    fn copy(&self, file: &str) {
        let file = tools::repo_root().join(file);
        fs::copy(&file, self.path("project").join(file.file_name().unwrap())).unwrap();
    }

    /// Runs in the project, with the debuggers on PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        self.surround(&mut command);
        command
    }

    pub fn surround(&self, command: &mut Command) {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let debuggers =
            [tools::cuda_gdb().parent().map(Path::to_owned), tools::tools_dir().map(|all| all.join("gdb-18/bin"))];
        let folders = [self.path("bin")].into_iter().chain(std::env::split_paths(&inherited));
        command.env("PATH", std::env::join_paths(folders.chain(debuggers.into_iter().flatten())).unwrap());
        command.current_dir(self.path("project")).env("LC_ALL", "C.UTF-8").env_remove("TMUX");
        if self.path("bin/gdb").exists() {
            command.env("ROCGDB_STAND_IN_GDB", tools::gdb());
        }
        for kind in ["config", "cache", "data", "state"] {
            command.env(format!("XDG_{}_HOME", kind.to_uppercase()), self.path(kind));
        }
    }

    /// Appends what `adapter setup EDITOR` prints to the file that the manual names.
    pub fn set_up(&self, adapter: &Path, editor: &str) {
        let file = self.path(match editor {
            "emacs" => "config/emacs/init.el",
            "helix" => "config/helix/languages.toml",
            _ => "config/nvim/after/plugin/gpusan.lua",
        });
        let printed = output(self.command(adapter).args(["setup", editor]));
        fs::write(&file, fs::read_to_string(&file).unwrap_or_default() + &printed).unwrap();
    }
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?} failed:\n{out}{errors}");
    out
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
