//! Why and where a program stopped.

use super::access::FaultingAccess;
use super::{Expr, Frame, FrameContext, ThreadKey, Wave};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct StopInfo {
    pub thread: ThreadKey,
    /// Present if `thread` is a wave.
    pub wave: Option<Wave>,
    /// The lane that the debugger selected.
    pub lane: u32,
    /// The lanes that hit a breakpoint, if the debugger lists them.
    pub hit_lanes: Vec<u32>,
    pub reason: StopReason,
    /// An expression for what the function that was stepped out of returned.
    pub returned: Option<Expr>,
    /// How a watched value changed.
    pub change: Option<String>,
    /// Why the breakpoint's condition is not known to hold.
    pub doubt: Option<String>,
    /// It was reported in a hardware slot that has no wave, and `thread` is only somewhere to be.
    pub is_vacant: bool,
}

impl StopInfo {
    pub fn on_host(number: u32, reason: StopReason) -> Self {
        Self {
            thread: ThreadKey::Host(number),
            wave: None,
            lane: 0,
            hit_lanes: Vec::new(),
            reason,
            returned: None,
            change: None,
            doubt: None,
            is_vacant: false,
        }
    }

    pub fn in_wave(wave: Wave, lane: u32, reason: StopReason) -> Self {
        Self {
            thread: ThreadKey::Wave(wave.key),
            wave: Some(wave),
            lane,
            hit_lanes: Vec::new(),
            reason,
            returned: None,
            change: None,
            doubt: None,
            is_vacant: false,
        }
    }

    /// The fault, if its wave had ended.
    pub fn orphan(&self) -> Option<&Fault> {
        if let StopReason::Fault(fault @ Fault { is_orphan: true, .. }) = &self.reason { Some(fault) } else { None }
    }

    /// The access that a thread faulted on, if this is its stop.
    pub fn access_of(&self, thread: ThreadKey) -> Option<&FaultingAccess> {
        let StopReason::Fault(fault) = &self.reason else { return None };
        fault.access.as_deref().filter(|_| thread == self.thread)
    }

    pub fn context(&self) -> FrameContext {
        FrameContext::innermost(self.thread, self.lane)
    }
}

#[derive(Clone, Debug)]
pub enum StopReason {
    /// `number` is the debugger's.
    Breakpoint {
        number: Option<u32>,
    },
    Step,
    Pause,
    Entry,
    Goto,
    Fault(Fault),
}

#[derive(Clone, Debug, Default)]
pub struct Fault {
    /// `SIGSEGV`, `CUDA_EXCEPTION_14`.
    pub name: String,
    pub meaning: String,
    /// The instruction that faulted, where the wave has moved past it and the debugger can tell.
    pub site: Option<Frame>,
    /// The one lane that the debugger blames.
    pub lane: Option<u32>,
    /// The hardware ran on after the fault, so values are from a later moment.
    pub reported_late: bool,
    /// A bad access, which one lane's pointer or index may explain.
    pub is_bad_access: bool,
    /// A sanitizer found it, and `meaning` is the whole explanation.
    pub is_finding: bool,
    /// The wave had ended. The stop's thread only stands in for it, and `site` is all that is known.
    pub is_orphan: bool,
    /// What the machine code shows of a bad access.
    pub access: Option<Rc<FaultingAccess>>,
}

impl Fault {
    pub fn lane_to_focus(&self) -> Option<u32> {
        self.access.as_ref().and_then(|access| access.lane_to_focus()).or(self.lane)
    }

    pub fn line_is_approximate(&self) -> bool {
        self.reported_late && self.site.is_none()
    }
}
