//! The checks that bear on a launch's failure.

use super::machine::Machine;
use super::{Check, Vendor, debuggers, devices, nvidia, program, system};
use crate::Error;
use crate::launch::Config;

/// Adds what the checks find to the error's text.
pub fn explain_failure(config: &Config, cause: Error) -> Error {
    // The checks know only this machine.
    if cause == Error::Cancelled || !config.is_local() {
        return cause;
    }
    let machine = Machine::at("/");
    let mut notes = Vec::from_iter(debuggers::remedy_for_start(&machine, &cause.to_string()));
    match cause {
        Error::DebuggerNotFound { debugger, .. } => {
            let vendor = Vendor::find(|facts| facts.debugger == debugger);
            notes.push(debuggers::installation(&machine, vendor));
            notes.extend((vendor == Some(Vendor::Nvidia)).then(nvidia::install_without_root));
        }
        Error::NotStarted(_) => {
            let failures = start_checks(&machine, config).into_iter().filter(Check::has_failed);
            notes.extend(failures.map(|Check { name, detail, remedy, .. }| {
                format!("Checked {name}: {detail}. {}", remedy.unwrap_or_default())
            }));
        }
        _ => {}
    }
    cause.with_note(&notes.join("\n"))
}

fn start_checks(machine: &Machine, config: &Config) -> Vec<Check> {
    let mut checks = vec![];
    if config.dump().is_none() {
        checks.push(system::ptrace(machine, config.process_id().is_some()));
    }
    let Some(named) = config.program.as_ref().filter(|_| config.starts_program()) else { return checks };
    let beside = config.directory().join(named);
    match program::Subject::read(if beside.exists() { &beside } else { named }) {
        Ok(subject) => {
            checks.extend(subject.cannot_start());
            let vendor = subject.vendor.filter(|vendor| machine.has_driver(*vendor));
            checks.extend(vendor.map(|vendor| devices::check(machine, &vendor.facts().nodes)));
        }
        Err(failure) => checks.extend(beside.exists().then_some(failure)),
    }
    checks
}
