//! Where a wave faulted.

use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::{Fault, Frame, Wave};

/// A memory fault is reported some instructions late, or in precise mode exactly one.
pub(super) async fn place_fault(debugger: &Debugger, wave: &Wave, fault: &mut Fault) {
    fault.reported_late = fault.is_bad_access || fault.name == "SIGFPE";
    let mode = debugger.mi.send(Command::console("show amdgpu precise-memory")).await.unwrap_or_default().console;
    if let Some(pc) = wave.pc.filter(|_| fault.is_bad_access && mode.contains("currently enabled")) {
        let mut location = debugger.locate(&[pc.saturating_sub(1)]).await.pop().unwrap_or_default();
        location.function = debugger.inlined_function(pc.saturating_sub(1)).await.or(location.function);
        fault.site = Some(Frame { level: None, pc, location });
        fault.reported_late = false;
    }
}
