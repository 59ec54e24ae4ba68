//! The debuggers that are installed: whether they start, and what they can do.

use super::distribution::Distribution;
use super::machine::{Machine, TOOL_TIMEOUT};
use super::{Check, Vendor, amd, intel, nvidia};
use crate::Result;
use crate::debugger::Debugger;
use crate::key::Key;
use crate::mi::{Connection, Process, Role};
use crate::vendor::{DEBUGGERS, debugger_name};
use futures_util::future::join_all;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

static MISSING_LIBRARY: LazyLock<Regex> = regex!(r"error while loading shared libraries: ([^:\s]+)");

pub struct Greeting {
    pub vendor: Option<Vendor>,
    /// A gdb with amd-dbgapi.
    pub sees_waves: bool,
    pub version: String,
    has_python: bool,
}

/// Starts a debugger as a launch does, asks what it is, and ends it.
pub async fn greet(path: &Path, variables: &[(String, String)]) -> Result<Greeting> {
    let mut command = tokio::process::Command::new(path);
    command.args(crate::launch::DEBUGGER_ARGUMENTS).envs(variables.iter().cloned());
    let (mi, _events) = Connection::open(Process::start(command, Role::Reader)?);
    let ask = async {
        let debugger = Debugger::greet(mi.clone(), Default::default()).await?;
        let version = debugger.version().await.unwrap_or("no version".into());
        let sees_waves = debugger.awaited_vendor() == Some(Vendor::Amd);
        Ok(Greeting { vendor: debugger.vendor(), sees_waves, version, has_python: debugger.has_python().await })
    };
    let greeting = tokio::time::timeout(TOOL_TIMEOUT, ask).await;
    mi.close().await;
    greeting.unwrap_or_else(|_| Err(error!("{} has not answered in {} s", path.display(), TOOL_TIMEOUT.as_secs())))
}

/// `needed` is the vendor of the program that is checked.
pub async fn checks(machine: &Machine, needed: Option<Vendor>) -> Vec<Check> {
    let has_any = DEBUGGERS.into_iter().any(|vendor| !machine.debuggers(vendor).is_empty());
    // A processor's small GPU beside the real one needs no debugger.
    let needed = needed.or_else(|| machine.vendor());
    let check = async |vendor: Option<Vendor>| {
        let (name, is_needed, copies) = (debugger_name(vendor), vendor == needed, machine.debuggers(vendor));
        let Some((path, others)) = copies.split_first() else {
            return match vendor {
                None if has_any => Check::skip(name, "not found; a GPU's debugger will serve for host code"),
                None => Check::fail(name, "no debugger was found", installation(machine, vendor)),
                Some(maker) if is_needed || machine.has_driver(maker) => {
                    let detail = "not found, and this vendor's kernels need it";
                    Check::fault(is_needed, name, detail, installation(machine, vendor))
                }
                Some(_) => Check::skip(name, "not found"),
            };
        };
        let mut check = examine(machine, vendor, path, is_needed).await;
        check.detail.extend(others.iter().map(|other| format!("\nalso installed: {}", other.display())));
        check
    };
    join_all(DEBUGGERS.map(check)).await
}

/// `expected` is the vendor that the debugger's file name promises.
async fn examine(machine: &Machine, expected: Option<Vendor>, path: &Path, is_needed: bool) -> Check {
    let name = debugger_name(expected);
    let Greeting { vendor, sees_waves, version, has_python } = match greet(path, &[]).await {
        Ok(greeting) => greeting,
        Err(cause) => return does_not_start(machine, name, &cause.to_string(), is_needed),
    };
    let found = format!("{}: {version}", path.display());
    if expected.is_some() && vendor != expected {
        let detail = format!("{found}; it lacks {name}'s commands for lanes");
        return Check::fault(is_needed, name, detail, installation(machine, expected));
    }
    let reach = match vendor {
        Some(_) => "kernels and host code",
        None if sees_waves => "host code, and AMD's waves without their variables",
        None => "host code",
    };
    let detail =
        format!("{found}; {reach}, {}", if has_python { "with Python" } else { "no Python for pretty-printers" });
    let is_beside = |tool: &str| path.with_file_name(tool).is_file() || which::which(tool).is_ok();
    if vendor == Some(Vendor::Nvidia) && !["cuobjdump", "nvdisasm"].into_iter().all(is_beside) {
        return Check::warn(
            name,
            format!("{detail}\ndisassembly needs cuobjdump and nvdisasm on PATH"),
            nvidia::install(machine, "cuda-command-line-tools"),
        );
    }
    if vendor == Some(Vendor::Intel) {
        return Check::ok(name, format!("{detail}\n{}", intel::UNPROVEN));
    }
    Check::ok(name, detail)
}

pub fn does_not_start(machine: &Machine, name: &str, said: &str, is_needed: bool) -> Check {
    let remedy = remedy_for_start(machine, said);
    Check::fault(
        is_needed,
        name,
        said,
        remedy.unwrap_or(format!("Install it again, or set {} to one that starts.", Key::DebuggerPath)),
    )
}

/// For the faults that a debugger's last words show.
pub fn remedy_for_start(machine: &Machine, said: &str) -> Option<String> {
    if let Some(found) = MISSING_LIBRARY.captures(said) {
        let library = &found[1];
        let install = Distribution::of(machine).install_library(library);
        return Some(format!("{install}, or add the folder that has {library} to LD_LIBRARY_PATH."));
    }
    let is_pythons = ["PYTHONHOME", "No module named 'encodings'"].iter().any(|mark| said.contains(mark));
    is_pythons.then(|| "Unset PYTHONHOME and PYTHONPATH for the debugger, which has its own Python.".into())
}

pub fn installation(machine: &Machine, vendor: Option<Vendor>) -> String {
    match vendor {
        Some(Vendor::Amd) => amd::install_debugger(machine),
        Some(Vendor::Nvidia) => nvidia::install(machine, "cuda-gdb"),
        Some(Vendor::Intel) => intel::install_debugger(machine),
        None => format!("{}.", Distribution::of(machine).install("gdb")),
    }
}
