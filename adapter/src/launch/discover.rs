//! Finds the files of a launch on this machine, and the debugger that fits them.

use super::program::{self, Program, search_path};
use super::{Config, redirects};
use crate::binary::Dump;
use crate::debugger::Invocation;
use crate::key::Key;
use crate::os::{self, Redirects};
use crate::vendor::{self, Vendor};
use crate::{Error, Result};
use nix::unistd::{AccessFlags, access};
use std::path::{Path, PathBuf};

pub struct Found {
    pub program: Option<Program>,
    pub dump: Option<Dump>,
    pub debugger: Choice,
    pub redirects: Redirects,
}

impl Found {
    /// Looks on another thread, since any of the files may be on a server that has stalled.
    pub async fn look(config: &Config, invocation: &Invocation) -> Result<Self> {
        let (config, invocation) = (config.clone(), invocation.clone());
        os::files::unblock(move || Self::look_now(&config, &invocation)).await
    }

    fn look_now(config: &Config, invocation: &Invocation) -> Result<Self> {
        let directory = config.directory();
        if !directory.is_dir() && config.is_local() {
            fail!("`cwd` {} is not a folder. Create it, or correct its path.", directory.display());
        }
        let process = config.process_id().filter(|_| config.is_local()).map(check_process).transpose()?;
        let dump = config.dump().map(|path| Dump::read(&directory.join(path))).transpose()?;
        let find = |named| Program::find(named, &directory, search_path(invocation));
        let program = match &config.program {
            // The debugger reads a process's own executable, and a GPU dump has no use for host symbols.
            _ if process.is_some() || dump.as_ref().is_some_and(|dump| dump.is_gpu_only) => None,
            Some(named) if config.custom_launch_commands.is_some() => find(named).ok(),
            named => named.as_deref().map(find).transpose()?,
        };
        let dumps_vendor = dump.as_ref().and_then(|dump| dump.vendor);
        let own = Environment::of(program.as_ref(), invocation, &directory);
        let vendor = dumps_vendor
            .or_else(|| program::vendor_of_process(process?))
            .or_else(|| own.vendor_of_python())
            .or_else(|| program.as_ref()?.vendor());
        let named = config.debugger_path.as_ref().map(|named| {
            Some(directory.join(named))
                .filter(|beside| named.components().count() > 1 && beside.exists())
                .unwrap_or(named.clone())
        });
        let debugger = choose(named.as_deref(), &own, vendor, dumps_vendor.is_some())?;
        let is_unrunnable = |program: &&Program| access(&program.path, AccessFlags::X_OK).is_err();
        if let Some(program) = program.as_ref().filter(|_| config.starts_program()).filter(is_unrunnable) {
            fail!(
                "{} {} is not executable. Name the built program, or run `chmod +x` on it.",
                Key::Program,
                program.path.display()
            );
        }
        Ok(Self { program, dump, debugger, redirects: redirects::checked(&invocation.redirects, &directory)? })
    }
}

fn check_process(pid: u32) -> Result<u32> {
    if !os::process::exists(pid) {
        fail!("There is no process {pid} (`processId`)");
    }
    if pid == std::process::id() {
        fail!("Process {pid} (`processId`) is this adapter");
    }
    Ok(pid)
}

pub struct Choice {
    pub path: PathBuf,
    pub warning: Option<String>,
}

/// Where the program's own tools are. pip puts a debugger in a virtual environment, beside the runtime that it fits.
struct Environment {
    /// The `bin` of the virtual or conda environment whose Python is run. The system's Python has none.
    beside_python: Option<PathBuf>,
    search_path: Vec<PathBuf>,
}

impl Environment {
    fn of(program: Option<&Program>, invocation: &Invocation, directory: &Path) -> Self {
        let python = program.filter(|program| program.is_python());
        let is_environment =
            |bin: &PathBuf| ["pyvenv.cfg", "conda-meta"].iter().any(|mark| bin.with_file_name(mark).exists());
        let folders = search_path(invocation).into_iter().flat_map(std::env::split_paths);
        Self {
            beside_python: python.and_then(|python| Some(python.path.parent()?.to_owned())).filter(is_environment),
            search_path: folders.map(|folder| directory.join(folder)).collect(),
        }
    }

    /// An environment that holds a vendor's debugger is for that vendor's GPUs.
    fn vendor_of_python(&self) -> Option<Vendor> {
        let folder = self.beside_python.as_ref()?;
        Vendor::find(|facts| which::which(folder.join(facts.debugger)).is_ok())
    }

    fn debugger(&self, name: &str) -> Option<PathBuf> {
        self.beside_python.iter().chain(&self.search_path).find_map(|folder| which::which(folder.join(name)).ok())
    }
}

/// `vendor` is that of the GPU code in the program or dump.
fn choose(named: Option<&Path>, own: &Environment, vendor: Option<Vendor>, is_dump: bool) -> Result<Choice> {
    if let Some(named) = named {
        let path = which::which(named).map_err(|_| {
            let (named, key) = (named.display(), Key::DebuggerPath);
            error!("The debugger {named} ({key}) does not exist or cannot be run. Correct the path, or remove {key} to have a debugger found.")
        })?;
        return Ok(Choice { path, warning: None });
    }
    let mut warning = None;
    if let Some(facts) = vendor.map(Vendor::facts) {
        let (debugger, places) = (facts.debugger, [facts.root_variables, facts.roots].concat().join(", "));
        let missing =
            format!("{debugger} was not found on PATH or under {places}. Install it, or set {}.", Key::DebuggerPath);
        match own.debugger(debugger).or_else(|| vendor::find_debugger(vendor)) {
            Some(path) => return Ok(Choice { path, warning: None }),
            None if is_dump => {
                let message = format!("This dump needs its vendor's debugger. {missing}");
                return Err(Error::DebuggerNotFound { debugger, message });
            }
            None => warning = Some(format!("Only host code can be debugged. {missing}")),
        }
    }
    let path = vendor::DEBUGGERS.into_iter().find_map(vendor::find_debugger).ok_or_else(|| {
        let debugger = vendor::debugger_name(None);
        let message = format!("No debugger was found. Install {debugger}, or set {}.", Key::DebuggerPath);
        Error::DebuggerNotFound { debugger, message }
    })?;
    Ok(Choice { path, warning })
}
