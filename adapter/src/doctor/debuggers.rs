//! The debuggers that are installed: whether they start, and what they can do.

use super::distribution::Distribution;
use super::machine::{Machine, TOOL_PATIENCE};
use super::{Check, Vendor, amd, intel, nvidia};
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::{KNOWN, Kind};
use crate::key::Key;
use crate::mi::{Command, Connection, Spawn};
use futures_util::future::join_all;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

static MISSING_LIBRARY: LazyLock<Regex> = regex!(r"error while loading shared libraries: ([^:\s]+)");

pub struct Greeting {
    pub dialect: &'static str,
    pub version: String,
    has_python: bool,
}

/// Starts a debugger as a launch does, asks what it is, and ends it.
pub async fn greet(path: &Path) -> Result<Greeting> {
    let arguments = crate::launch::DEBUGGER_ARGUMENTS.map(String::from).into();
    let (mi, _events) = Connection::open(Spawn { program: path.into(), arguments, ..Spawn::default() }.start()?);
    let ask = async {
        let dialect = Debugger::greet(mi.clone(), Default::default()).await?.name();
        let banner = mi.send(Command::new("-gdb-version")).await.unwrap_or_default().console;
        let has_python = mi.send(Command::console("python pass")).await.is_ok();
        Ok(Greeting { dialect, version: version_in(&banner), has_python })
    };
    let greeting = tokio::time::timeout(TOOL_PATIENCE, ask).await;
    mi.close().await;
    greeting.unwrap_or_else(|_| Err(error!("{} has not answered in {} s", path.display(), TOOL_PATIENCE.as_secs())))
}

/// cuda-gdb names its own release, and further down the gdb that it is built on.
fn version_in(banner: &str) -> String {
    let line = banner.lines().find(|line| line.to_lowercase().contains("gdb")).or(banner.lines().next());
    line.unwrap_or("no version").trim().into()
}

/// `needed` is the debugger for the program that is checked.
pub async fn checks(machine: &Machine, needed: Option<&Kind>) -> Vec<Check> {
    let has_any = KNOWN.iter().any(|kind| machine.tool(kind, kind.program).is_some());
    let check = async |kind: &Kind| {
        let is_needed = match needed {
            Some(needed) => needed.program == kind.program,
            // A processor's small GPU beside the real one needs no debugger.
            None => machine.vendor().map_or(!kind.debugs_kernels(), |vendor| vendor.program == kind.program),
        };
        let copies = machine.tools(kind, kind.program);
        let Some((path, others)) = copies.split_first() else {
            return match kind.debugs_kernels() {
                false if has_any => Check::skip(kind.program, "not found; a GPU's debugger will serve for host code"),
                false => Check::fail(kind.program, "no debugger was found", installation(machine, kind)),
                true if is_needed || kind.device.is_some_and(|device| machine.has(device)) => {
                    let detail = "not found, so this vendor's kernels cannot be debugged";
                    Check::fault(is_needed, kind.program, detail, installation(machine, kind))
                }
                true => Check::skip(kind.program, "not found"),
            };
        };
        let mut check = examine(machine, kind, path, is_needed).await;
        check.detail.extend(others.iter().map(|other| format!("\nalso installed: {}", other.display())));
        check
    };
    join_all(KNOWN.into_iter().rev().map(check)).await
}

async fn examine(machine: &Machine, kind: &Kind, path: &Path, is_needed: bool) -> Check {
    let Greeting { dialect, version, has_python } = match greet(path).await {
        Ok(greeting) => greeting,
        Err(cause) => return does_not_start(machine, kind.program, &cause.to_string(), is_needed),
    };
    let (name, found) = (kind.program, format!("{}: {version}", path.display()));
    let vendor = Vendor::of_debugger(dialect);
    if kind.debugs_kernels() && !dialect.eq_ignore_ascii_case(name) {
        return Check::fault(
            is_needed,
            name,
            format!("{found}; it lacks {name}'s commands for lanes"),
            installation(machine, kind),
        );
    }
    let is_for_kernels = KNOWN.iter().any(|kind| kind.debugs_kernels() && kind.program.eq_ignore_ascii_case(dialect));
    let reach = if is_for_kernels { "kernels and host code" } else { "host code" };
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
    if dialect == intel::DEBUGGER {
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

pub fn installation(machine: &Machine, kind: &Kind) -> String {
    match Vendor::of_debugger(kind.program) {
        Some(Vendor::Amd) => amd::install_debugger(machine),
        Some(Vendor::Nvidia) => nvidia::install(machine, "cuda-gdb"),
        None if kind.program == intel::DEBUGGER => intel::install_debugger(machine),
        None => format!("{}.", Distribution::of(machine).install("gdb")),
    }
}
