//! The variables that an instrumented program needs. The user's own values always stand.

use crate::binary::{Check, Instrumentation};
use crate::os::files::expand;
use crate::vendor::{Vendor, amd};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

pub struct Environment {
    /// What the launch configuration sets, in order. `None` removes a variable.
    configured: Vec<(String, Option<String>)>,
    /// The program runs on this machine, and so inherits the adapter's variables and sees its files.
    is_local: bool,
    pub added: Vec<(String, String)>,
    /// What was added, without the user's part of each value, which may be private.
    pub changes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Environment {
    pub fn new(configured: Vec<(String, Option<String>)>, is_local: bool) -> Self {
        Self { configured, is_local, added: Vec::new(), changes: Vec::new(), warnings: Vec::new() }
    }

    fn configured(&self, name: &str) -> Option<&Option<String>> {
        self.configured.iter().rfind(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// The user's value.
    pub fn get(&self, name: &str) -> Option<String> {
        self.configured(name).cloned().unwrap_or_else(|| std::env::var(name).ok().filter(|_| self.is_local))
    }

    /// The user's value for one of a sanitizer's options.
    pub fn option(&self, check: Check, name: &str) -> Option<String> {
        let options = self.get(&check.options_variable())?;
        let mut pairs = options.split([':', ',', ' ', '\t', '\n']).filter_map(|pair| pair.split_once('='));
        pairs.rfind(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
    }

    /// `has_colour`: the output goes to a terminal, and not to the editor's console.
    pub fn provide_for(&mut self, program: &Instrumentation, is_debugged: bool, has_colour: bool) {
        for &check in &program.host {
            let wanted: &[_] = match check {
                _ if !is_debugged => &[],
                // The leak checker cannot run under ptrace.
                Check::Address | Check::Leak => &[("detect_leaks", "0")],
                // The adapter stops at a report's summary.
                Check::Undefined => &[("print_summary", "1"), ("report_error_type", "1"), ("print_stacktrace", "1")],
                Check::Memory | Check::Thread => &[],
            };
            self.add_options(check, wanted.iter().chain((!has_colour).then_some(&("color", "never"))));
        }
        if program.has_rocm_asan() {
            self.provide_for_rocm(program);
        }
        if let Some(check) = program.intel_device.filter(|_| program.uses_openmp_offload) {
            self.add("LIBOMPTARGET_PLUGIN", "unified_runtime");
            self.add("UR_ENABLE_LAYERS", &format!("UR_LAYER_{}", check.short_name().to_uppercase()));
        }
        if program.uses(Vendor::Intel) && program.host.iter().any(|check| *check != Check::Undefined) {
            self.add("DisableDeepBind", "1");
        }
        if program.uses_mpi && program.host.contains(&Check::Address) {
            self.add("FI_MR_CACHE_MONITOR", "userfaultfd");
        }
    }

    fn provide_for_rocm(&mut self, program: &Instrumentation) {
        self.add("HSA_XNACK", "1");
        self.add("HIP_ENABLE_DEFERRED_LOADING", "0");
        if !self.added.iter().any(|(name, _)| name == "HSA_XNACK") && self.get("HSA_XNACK").as_deref() != Some("1") {
            self.warnings.push("Your HSA_XNACK is not 1, so only host errors will be found.".into());
        }
        if program.lacks_xnack {
            self.warnings.push("The kernels are not checked: add :xnack+ to --offload-arch.".into());
        }
        if !self.is_local {
            return;
        }
        let roots = self.rocm_roots();
        let mut folders = self.instrumented_rocm(&roots);
        if folders.is_empty() {
            self.warnings.push(
                "No instrumented ROCm was found, and the ordinary one cannot print a GPU's report. Install it, or set ROCM_ASAN_PATH.".into(),
            );
        }
        folders.extend(runtime_folder(&roots));
        self.add_library_folders(&folders);
    }

    /// The likeliest first.
    fn rocm_roots(&self) -> Vec<PathBuf> {
        let (variables, patterns) = amd::ASAN_ROOTS;
        let named = variables.iter().filter_map(|name| self.get(name)).map(PathBuf::from);
        named.chain(patterns.iter().flat_map(expand)).collect()
    }

    /// Since ROCm 10 it is an installation of its own. Before, it was a folder in the ordinary one.
    pub fn instrumented_rocm(&self, roots: &[PathBuf]) -> Vec<PathBuf> {
        let named = self.get(amd::ASAN_ROOT_VARIABLE).map(PathBuf::from);
        let folders = |root: &PathBuf| {
            let is_own = named.as_ref() == Some(root) || root.to_string_lossy().contains(amd::ASAN_FOLDER);
            let inside: &[_] =
                if is_own { &["lib/asan", "lib", "lib/llvm/lib", "lib/rocm_sysdeps/lib"] } else { &["lib/asan"] };
            inside.iter().map(|folder| root.join(folder)).filter(|folder| folder.is_dir()).collect::<Vec<_>>()
        };
        roots.iter().map(folders).find(|folders| !folders.is_empty()).unwrap_or_default()
    }

    /// Returns whether the user had left the variable alone.
    pub fn add(&mut self, name: &str, value: &str) -> bool {
        let is_free = self.configured(name).is_none() && self.get(name).is_none();
        if is_free {
            self.set(name, value.to_owned(), value);
        }
        is_free
    }

    /// Of two values for an option the later wins, so the user's come last.
    fn add_options<'a>(&mut self, check: Check, wanted: impl Iterator<Item = &'a (&'a str, &'a str)>) {
        let unset = wanted.filter(|(name, _)| self.option(check, name).is_none());
        let ours = unset.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(":");
        self.join(&check.options_variable(), &ours, true);
    }

    fn add_library_folders(&mut self, folders: &[PathBuf]) {
        let present = self.get(LIBRARY_PATH).unwrap_or_default();
        let missing = folders.iter().filter(|folder| !std::env::split_paths(&present).any(|known| known == **folder));
        let ours = missing.map(|folder| folder.to_string_lossy()).collect::<Vec<_>>().join(":");
        // A login's path usually has the ordinary ROCm. One that was written for this launch is meant to win.
        self.join(LIBRARY_PATH, &ours, self.configured(LIBRARY_PATH).is_none());
    }

    fn join(&mut self, name: &str, ours: &str, is_ours_first: bool) {
        match self.get(name).filter(|theirs| !theirs.is_empty()) {
            _ if ours.is_empty() || self.configured(name) == Some(&None) => {}
            None => self.set(name, ours.to_owned(), ours),
            Some(theirs) if is_ours_first => self.set(name, format!("{ours}:{theirs}"), &format!("{ours}:${name}")),
            Some(theirs) => self.set(name, format!("{theirs}:{ours}"), &format!("${name}:{ours}")),
        }
    }

    fn set(&mut self, name: &str, value: String, shown: &str) {
        self.added.push((name.to_owned(), value));
        self.changes.push(format!("{name}={shown}"));
    }
}

/// Where the compiler keeps the shared ASan runtime.
pub fn runtime_folder(roots: &[PathBuf]) -> Option<PathBuf> {
    let installed =
        roots.iter().flat_map(|root| ["bin", "lib/llvm/bin"].map(|folder| root.join(folder).join("amdclang")));
    let compiler = installed.chain([PathBuf::from("amdclang")]).find_map(|path| which::which(path).ok())?;
    let question = format!("--print-file-name=libclang_rt.asan-{}.so", std::env::consts::ARCH);
    let answer =
        String::from_utf8(Command::new(compiler).arg(question).stdin(Stdio::null()).output().ok()?.stdout).ok()?;
    // It repeats the bare name if it has no such file.
    Some(Path::new(answer.trim())).filter(|library| library.is_absolute())?.parent().map(Path::to_owned)
}
