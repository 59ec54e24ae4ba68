//! HIPRTC compiles through AMD's comgr: the settings that make its work debuggable, and the stray files that they cause.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub const SAVE_TEMPS: (&str, &str) = ("AMD_COMGR_SAVE_TEMPS", "1");
/// `-g` alone leaves the optimisation level as it is. A cached result would name an earlier run's folder.
pub const SETTINGS: [(&str, &str); 3] = [SAVE_TEMPS, ("HIPRTC_COMPILE_OPTIONS_APPEND", "-g"), ("AMD_COMGR_CACHE", "0")];
/// The function that compiles. Its arguments are the program, a count of options and the options.
pub const COMPILE: &str = "hiprtcCompileProgram";
/// The option by which a program asks for the same stray files itself.
pub const SAVE_TEMPS_OPTION: &str = "-save-temps";

/// Follows the source's stem in the names of the files that ROCm 6.3 drops in the working directory.
const STRAY_INFIX: &str = "-hip-amdgcn-amd-amdhsa";
/// The runtime's own kernels are OpenCL, whose strays have no infix.
const RUNTIMES_STEM: &str = "CompileSource";
const STRAY_EXTENSIONS: [&str; 6] = ["bc", "cli", "hipi", "i", "o", "s"];

pub fn is_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"comgr-"))
}

pub fn subfolder(is_header: bool) -> &'static str {
    if is_header { "include" } else { "input" }
}

pub fn is_inside(file: &Path) -> bool {
    let is_subfolder = |folder: &Path| [false, true].iter().any(|is_header| folder.ends_with(subfolder(*is_header)));
    file.ancestors().any(|folder| is_subfolder(folder) && folder.parent().is_some_and(is_folder))
}

/// With save-temps, a compile fails if it cannot write here.
pub fn is_writable(directory: &Path) -> bool {
    tempfile::tempfile_in(directory).is_ok()
}

/// Where a process keeps the `NAME=` of save-temps and the value after it. comgr reads that at every compile.
pub fn save_temps_address(pid: u32) -> Option<u64> {
    crate::os::process::variable_address(pid, SAVE_TEMPS.0)
}

/// What the compiler writes because we turned save-temps on.
#[derive(Default)]
pub struct TempFiles {
    folders: Vec<PathBuf>,
    /// Each working directory of a compile, with what it held before the first.
    directories: HashMap<PathBuf, HashSet<OsString>>,
    pub program_wants_strays: bool,
}

impl TempFiles {
    /// The program is about to make `folder` for a compile in `directory`. Returns whether that can safely be saved.
    pub fn expect(&mut self, folder: PathBuf, directory: PathBuf) -> bool {
        if folder.symlink_metadata().is_err() {
            self.folders.push(folder);
        }
        let before = self.directories.entry(directory.clone()).or_insert_with(|| names_in(&directory).collect());
        let might_be_overwritten = before.iter().any(|name| name.to_string_lossy().contains(STRAY_INFIX));
        !might_be_overwritten && is_writable(&directory)
    }

    pub fn remove(&mut self) {
        // A folder that has only the name was made by the program for its own ends.
        self.folders.retain(|folder| folder.join(subfolder(false)).is_dir());
        let inputs =
            self.folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder.join(subfolder(false))).min_depth(1));
        let stems: HashSet<_> =
            inputs.flatten().filter_map(|input| Some(input.path().file_stem()?.to_str()?.to_owned())).collect();
        for (directory, before) in self.directories.drain().filter(|_| !self.program_wants_strays) {
            let is_ours = |name: &OsString| !before.contains(name) && stems.iter().any(|stem| is_stray(name, stem));
            for name in names_in(&directory).filter(is_ours) {
                let _ = std::fs::remove_file(directory.join(name));
            }
        }
        for folder in self.folders.drain(..) {
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}

fn names_in(directory: &Path) -> impl Iterator<Item = OsString> + use<> {
    directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name())
}

fn is_stray(name: &OsString, stem: &str) -> bool {
    let Some(rest) = name.to_str().and_then(|name| name.strip_prefix(stem)) else { return false };
    (rest.starts_with(STRAY_INFIX) || (stem.starts_with(RUNTIMES_STEM) && rest.starts_with('.')))
        && rest.rsplit_once('.').is_some_and(|(_, extension)| STRAY_EXTENSIONS.contains(&extension))
}
