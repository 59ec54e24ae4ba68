//! Moving waves.

use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::FrameContext;
use async_trait::async_trait;

/// How one wave is moved while the others stay.
pub struct Solo {
    pub hold: Option<Command>,
    pub resume: Command,
    pub release: Option<Command>,
    /// `resume` goes on until a breakpoint, so it can wait for ever on a wave that is held.
    pub can_block: bool,
}

impl Solo {
    pub fn by_locking() -> Self {
        let locking = |state| Some(Command::new("-gdb-set scheduler-locking").flag(state));
        Self { hold: locking("on"), resume: Command::new("-exec-continue"), release: locking("off"), can_block: true }
    }
}

/// How closely a stop at a fault or a watchpoint follows its access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Exact,
    Late,
    /// The user has asked for exact stops, and a GPU cannot give them.
    Refused,
}

#[async_trait(?Send)]
pub trait RunControl {
    /// For a debugger that cannot take over a process's waves with `-target-attach`.
    async fn attach_command(&self, _debugger: &Debugger, _pid: u32) -> Option<Command> {
        None
    }

    /// What makes a lane the debugger's own for the length of a step, if selecting its frame does not.
    fn before_step(&self, _context: FrameContext) -> Option<Command> {
        None
    }

    fn solo(&self) -> Solo;

    /// Switches off or on the debugger's way of stepping on while the lane is inactive, if even an instruction step has it.
    fn lane_following(&self, _is_on: bool) -> Option<Command> {
        None
    }

    /// Makes a line step end wherever any lanes run next, and not only where its own lane does; or undoes that.
    fn wave_stepping(&self, is_on: bool) -> Option<Command> {
        self.lane_following(!is_on)
    }

    /// Whether the outermost frame that the debugger finds, at `pc`, has a caller all the same.
    async fn has_hidden_caller(&self, _debugger: &Debugger, _context: FrameContext, _pc: u64) -> bool {
        false
    }

    async fn precision(&self, _debugger: &Debugger) -> Precision {
        Precision::Late
    }

    /// Whether the host's reads can be watched in a program that uses the GPU.
    fn watches_host_reads(&self) -> bool {
        true
    }

    /// Whether `onAPIError` needs a catchpoint, as the debugger has no setting for it.
    fn catches_failed_calls(&self) -> bool {
        false
    }

    /// The kernel that a call of `Capabilities::kernel_hook` is about, unless it is one of the runtime's own.
    async fn hooked_kernel(&self, _debugger: &Debugger, _context: FrameContext) -> Option<String> {
        None
    }
}
