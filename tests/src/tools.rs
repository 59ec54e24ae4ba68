//! Where the programs and data that tests need are.
//!
//! Each place has an environment variable, so that a test binary also runs on a machine with no
//! cargo and no network. Whatever is missing is a panic: a test never passes for lack of a tool.

use std::env;
use std::path::{Path, PathBuf};

pub use crate::artifacts::{compile, core, unpack};

const BUILD: &str = "cargo build --workspace";
const INSTALL: &str = "make tools";

/// The adapter under test. `GPUSAN_DAP`.
pub fn adapter() -> PathBuf {
    locate("GPUSAN_DAP", "gpusan-dap", BUILD, [Some(profile_dir().join("gpusan-dap"))])
}

/// The stand-in for ROCgdb. `GPUSAN_STAND_IN`.
pub fn stand_in() -> PathBuf {
    locate("GPUSAN_STAND_IN", "rocgdb-stand-in", BUILD, [Some(profile_dir().join("rocgdb-stand-in"))])
}

/// The stand-in for gdb-oneapi. `GPUSAN_ONEAPI_STAND_IN`.
pub fn oneapi_stand_in() -> PathBuf {
    locate("GPUSAN_ONEAPI_STAND_IN", "gdb-oneapi-stand-in", BUILD, [Some(profile_dir().join("gdb-oneapi-stand-in"))])
}

/// The cuda-gdb of `make tools`, else the one on PATH. `GPUSAN_CUDA_GDB`, or `GPUSAN_CUDA_GDB_RELEASE` for an older one
/// of `make tools`, such as `12.4`.
pub fn cuda_gdb() -> PathBuf {
    if let Ok(release) = env::var("GPUSAN_CUDA_GDB_RELEASE") {
        return locate(
            "GPUSAN_CUDA_GDB",
            "cuda-gdb",
            INSTALL,
            [installed(&format!("cuda-gdb-{release}/bin/cuda-gdb"))],
        );
    }
    locate("GPUSAN_CUDA_GDB", "cuda-gdb", INSTALL, [installed("cuda/bin/cuda-gdb"), which::which("cuda-gdb").ok()])
}

/// AMD's own debugger, from PATH. `GPUSAN_ROCGDB`.
pub fn rocgdb() -> PathBuf {
    locate("GPUSAN_ROCGDB", "rocgdb", "gpusan-dap doctor", [which::which("rocgdb").ok()])
}

/// The hipcc on PATH, else that of `make test-hipcc`. `GPUSAN_HIPCC`.
pub fn hipcc() -> PathBuf {
    locate("GPUSAN_HIPCC", "hipcc", "make test-hipcc", [which::which("hipcc").ok(), installed("hipcc/hipcc")])
}

/// The system's gdb, else gdb 18. `GPUSAN_GDB`.
pub fn gdb() -> PathBuf {
    locate("GPUSAN_GDB", "gdb", INSTALL, [which::which("gdb").ok(), installed("gdb-18/bin/gdb")])
}

/// The newest gdb that the adapter supports. `GPUSAN_GDB_18`.
pub fn gdb_18() -> PathBuf {
    locate("GPUSAN_GDB_18", "gdb 18", INSTALL, [installed("gdb-18/bin/gdb")])
}

/// A gdb that was built without Python. `GPUSAN_GDB_WITHOUT_PYTHON`.
pub fn gdb_without_python() -> PathBuf {
    locate("GPUSAN_GDB_WITHOUT_PYTHON", "a gdb without Python", INSTALL, [installed("gdb-without-python/gdb")])
}

/// The gdbserver of gdb 18. `GPUSAN_GDBSERVER`.
pub fn gdbserver() -> PathBuf {
    locate("GPUSAN_GDBSERVER", "gdbserver", INSTALL, [installed("gdb-18/bin/gdbserver")])
}

/// OpenSSH's server, with `ssh` and `ssh-keygen` beside it. `GPUSAN_SSHD`.
pub fn sshd() -> PathBuf {
    locate("GPUSAN_SSHD", "sshd", INSTALL, [installed("openssh/bin/sshd")])
}

/// AMD's run-time compiler. `GPUSAN_HIPRTC`.
pub fn hiprtc() -> PathBuf {
    locate("GPUSAN_HIPRTC", "HIPRTC", INSTALL, [installed("hip/lib/libhiprtc.so")])
}

/// NVIDIA's run-time compiler. `GPUSAN_NVRTC`.
pub fn nvrtc() -> PathBuf {
    locate("GPUSAN_NVRTC", "NVRTC", INSTALL, [installed("nvrtc/lib/libnvrtc.so.13")])
}

/// Neovim. `GPUSAN_NVIM`.
pub fn neovim() -> PathBuf {
    locate("GPUSAN_NVIM", "Neovim", INSTALL, [installed("terminal-editors/bin/nvim")])
}

/// Helix. `GPUSAN_HELIX`.
pub fn helix() -> PathBuf {
    locate("GPUSAN_HELIX", "Helix", INSTALL, [installed("terminal-editors/bin/hx")])
}

/// Emacs 30 or later. `GPUSAN_EMACS`.
pub fn emacs() -> PathBuf {
    locate("GPUSAN_EMACS", "Emacs", "make test-emacs", [installed("emacs/bin/emacs")])
}

/// The file `dape.el`. `GPUSAN_DAPE`.
pub fn dape() -> PathBuf {
    locate("GPUSAN_DAPE", "dape", "make test-emacs", [installed("dape/dape.el")])
}

/// The terminal that Helix is driven in. `GPUSAN_TMUX`.
pub fn tmux() -> PathBuf {
    locate("GPUSAN_TMUX", "tmux", INSTALL, [installed("terminal-editors/bin/tmux")])
}

/// Open MPI's launcher, with its headers and library in the folders beside `bin`. `GPUSAN_MPIRUN`.
pub fn mpirun() -> PathBuf {
    locate("GPUSAN_MPIRUN", "mpirun", INSTALL, [installed("openmpi/bin/mpirun")])
}

/// The releases of CPython whose stacks can be read.
pub const PYTHONS: [&str; 5] = ["3.10", "3.11", "3.12", "3.13", "3.14"];

/// One of [`PYTHONS`]. `GPUSAN_PYTHON_3_12`, and so on.
pub fn python(version: &str) -> PathBuf {
    let variable = format!("GPUSAN_PYTHON_{}", version.replace('.', "_"));
    locate(&variable, &format!("Python {version}"), INSTALL, [installed(&format!("python-{version}/bin/python3"))])
}

/// A Python that has NumPy, safetensors and ml_dtypes. `GPUSAN_NUMPY`.
pub fn numpy() -> PathBuf {
    locate("GPUSAN_NUMPY", "Python with NumPy", INSTALL, [installed("numpy/bin/python3")])
}

/// The system's Fortran compiler, else that of `make tools`. `GPUSAN_GFORTRAN`.
pub fn gfortran() -> PathBuf {
    locate("GPUSAN_GFORTRAN", "gfortran", INSTALL, [which::which("gfortran").ok(), installed("gfortran/bin/gfortran")])
}

/// The JSON schema of the Debug Adapter Protocol. `GPUSAN_DAP_SCHEMA`.
pub fn dap_schema() -> PathBuf {
    locate("GPUSAN_DAP_SCHEMA", "the DAP schema", INSTALL, [installed("schema/debugProtocol.json")])
}

/// The top of the repository. `GPUSAN_ROOT`.
pub fn repo_root() -> PathBuf {
    from_env("GPUSAN_ROOT").unwrap_or_else(|| ancestor(Path::new(env!("CARGO_MANIFEST_DIR")), 1))
}

/// A folder beside the repository with data too large to commit, if there is one. `GPUSAN_SHARED`.
pub fn shared() -> Option<PathBuf> {
    from_env("GPUSAN_SHARED").or_else(|| Some(repo_root().parent()?.join("shared"))).filter(|dir| dir.is_dir())
}

/// Where `make tools` installs. `GPUSAN_TOOLS`.
pub fn tools_dir() -> Option<PathBuf> {
    from_env("GPUSAN_TOOLS").or_else(|| Some(dirs::cache_dir()?.join("gpusan-dap/tools")))
}

/// Where unpacked dumps and compiled programs are kept. `GPUSAN_ARTIFACTS`.
pub fn artifacts_dir() -> PathBuf {
    from_env("GPUSAN_ARTIFACTS").unwrap_or_else(|| profile_dir().join("test-artifacts"))
}

/// PATH, then the installed tools: cuda-gdb looks there for its disassemblers, the stand-in for gdb.
pub fn search_path() -> std::ffi::OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let tools = ["gdb-18/bin", "cuda/bin"].into_iter().filter_map(installed);
    // A cuda-gdb that was asked for is the one that the adapter finds.
    let is_chosen = ["GPUSAN_CUDA_GDB", "GPUSAN_CUDA_GDB_RELEASE"].iter().any(|name| env::var_os(name).is_some());
    let chosen = is_chosen.then(|| ancestor(&cuda_gdb(), 1));
    env::join_paths(chosen.into_iter().chain(env::split_paths(&inherited)).chain(tools))
        .expect("the tools' folder has no colon in its name")
}

fn locate<const N: usize>(variable: &str, what: &str, remedy: &str, places: [Option<PathBuf>; N]) -> PathBuf {
    if let Some(path) = from_env(variable) {
        assert!(path.is_file(), "{variable} names {}, which is not a file", path.display());
        return path;
    }
    let found = places.into_iter().flatten().find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{what} is missing: run `{remedy}`, or set {variable}"))
}

/// Absolute, because the programs that get these paths run in other folders.
fn from_env(variable: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(variable)?).ok()
}

fn installed(path: &str) -> Option<PathBuf> {
    Some(tools_dir()?.join(path))
}

/// `target/debug`, whether this is a program in it or a test in its `deps`.
fn profile_dir() -> PathBuf {
    let exe = env::current_exe().expect("the running program has a path");
    let is_test = exe.parent().is_some_and(|dir| dir.ends_with("deps"));
    ancestor(&exe, if is_test { 2 } else { 1 })
}

fn ancestor(path: &Path, levels: usize) -> PathBuf {
    path.ancestors().nth(levels).expect("the path is deep enough").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "no-such-tool is missing: run `make tools`")]
    fn a_missing_tool_fails_the_test() {
        locate("GPUSAN_NO_SUCH_TOOL", "no-such-tool", INSTALL, [installed("no-such-tool"), None]);
    }

    fn output_of(gdb: PathBuf, command: &str) -> String {
        let output = std::process::Command::new(gdb).args(["-nx", "-batch", "-ex", command]).output().unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }

    #[test]
    fn each_debugger_is_what_its_name_says() {
        assert!(output_of(cuda_gdb(), "show version").contains("NVIDIA"));
        assert!(output_of(gdb(), "show version").contains("GNU gdb"));
        assert_eq!(output_of(gdb_18(), "output $_gdb_major"), "18");
        assert!(output_of(gdb_without_python(), "python print(1)").contains("not supported"));
    }
}
