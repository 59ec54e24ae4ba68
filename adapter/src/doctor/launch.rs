//! The checks that a launch runs: those that bear on its failure, and one for a profiler.

use super::machine::{Machine, variable};
use super::{Check, Vendor, amd, debuggers, nvidia, program, system};
use crate::Error;
use crate::debugger::dialect::KNOWN;
use crate::launch::Config;

/// What gdb or its shell says when the program did not start or could not be held.
const NOT_STARTED: [&str; 6] =
    ["ptrace", "not permitted", "During startup", "Cannot start the program", "executable format", "Cannot attach"];

pub fn explain_failure(config: &Config, cause: Error) -> Error {
    // The checks know only this machine.
    if cause == Error::Cancelled || config.pipe_program.is_some() || config.server_address.is_some() {
        return cause;
    }
    let (machine, said) = (Machine::at("/"), cause.to_string());
    let mut lines = vec![said.clone()];
    let is_missing = |program: &str| {
        said.contains(&format!("{program} was not found")) || said.contains(&format!("Install {program},"))
    };
    lines.extend(
        KNOWN.into_iter().find(|kind| is_missing(kind.program)).map(|kind| debuggers::installation(&machine, kind)),
    );
    lines.extend(debuggers::remedy_for_start(&machine, &said));
    if NOT_STARTED.iter().any(|words| said.contains(words)) {
        let failures = start_checks(&machine, config).into_iter().filter(Check::has_failed);
        let line =
            |Check { name, detail, remedy, .. }| format!("Checked {name}: {detail}. {}", remedy.unwrap_or_default());
        lines.extend(failures.map(line));
    }
    if lines.len() == 1 { cause } else { Error::Other(lines.join("\n")) }
}

fn start_checks(machine: &Machine, config: &Config) -> Vec<Check> {
    let mut checks = vec![];
    if config.core_dump_path.is_none() {
        checks.push(system::ptrace(machine, config.process_id.is_some()));
    }
    let Some(named) = config.program.as_ref().filter(|_| config.starts_program()) else { return checks };
    let beside = config.directory().join(named);
    match program::Subject::read(if beside.exists() { &beside } else { named }) {
        Ok(subject) => {
            checks.extend(subject.cannot_start());
            let vendor = subject.vendor.filter(|kind| kind.device.is_some_and(|device| machine.has(device)));
            checks.extend(vendor.and_then(|kind| Vendor::of_debugger(kind.program)).map(|vendor| match vendor {
                Vendor::Amd => amd::NODES.check(machine),
                Vendor::Nvidia => nvidia::NODES.check(machine),
            }));
        }
        Err(failure) => checks.extend(beside.exists().then_some(failure)),
    }
    checks
}

/// A warning for a launch whose program would be profiled and debugged at once. `None` in `configured` unsets.
pub fn warn_of_profiler(configured: &[(String, Option<String>)]) -> Option<String> {
    let get = |name: &str| {
        configured.iter().rfind(|(key, _)| key == name).map_or_else(|| variable(name), |(_, value)| value.clone())
    };
    amd::injected_profiler(&get).map(|check| format!("{}.", check.detail))
}
