//! Where a wave faulted.

use crate::debugger::Debugger;
use crate::debugger::dialect::Precision;
use crate::mi::Command;
use crate::model::{Fault, Frame, Wave};

/// The mode is enabled only if every GPU of the machine has it.
pub(super) async fn precision(debugger: &Debugger) -> Precision {
    let mode = debugger.mi.send(Command::console("show amdgpu precise-memory")).await.unwrap_or_default().console;
    match (mode.contains("currently enabled"), mode.contains(" is on")) {
        (true, _) => Precision::Exact,
        (false, true) => Precision::Refused,
        (false, false) => Precision::Late,
    }
}

/// A memory fault is reported some instructions late, or in precise mode exactly one.
pub(super) async fn place_fault(debugger: &Debugger, wave: &Wave, fault: &mut Fault) {
    fault.reported_late = fault.is_bad_access || fault.name == "SIGFPE";
    let is_exact = precision(debugger).await == Precision::Exact;
    if let Some(pc) = wave.pc.filter(|_| fault.is_bad_access && is_exact) {
        let mut location = debugger.locate(&[pc.saturating_sub(1)]).await.pop().unwrap_or_default();
        location.function = debugger.inlined_function(pc.saturating_sub(1)).await.or(location.function);
        fault.site = Some(Frame { level: None, pc, location });
        fault.reported_late = false;
    }
}
