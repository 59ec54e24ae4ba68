//! What a debugger for GPUs can do, by topic.

use super::bulk::Bulk;
use crate::Result;
use crate::debugger::Debugger;
use crate::mi::{Command, Reply};
use crate::model::expression::coordinates::{AXES, Coordinate, Vector};
use crate::model::{
    Address, Dispatch, Expr, Filter, Frame, FrameContext, Lane, Register, StopInfo, StopReason, Type, Unavailable,
    Variable, Vocabulary, Wave,
};
use async_trait::async_trait;
use mi_parser::Fields;

pub trait Gpu: Waves + Memory + Values + Conditions + RunControl {
    fn capabilities(&self) -> &'static Capabilities;
}

pub struct Capabilities {
    pub words: Vocabulary,
    /// What the user is told once, at the first stop in a wave.
    pub caveat: Option<&'static str>,
    /// A step passes over code in which the lane is inactive.
    pub step_follows_lane: bool,
    /// Other waves are to be held as in [`Solo`] during a step, for as long as it does not wait for them.
    pub steps_alone: bool,
    /// One stop stands for all the waves that have reached a breakpoint.
    pub reports_hits_together: bool,
    pub watches_global_memory: bool,
    pub knows_instruction_bytes: bool,
    /// Compilers are known to give variables in local memory wrong addresses.
    pub misplaces_local_variables: bool,
    /// For `breakOnLaunch`, where the debugger has no setting for it: a host function that the runtime calls for each
    /// kernel, after loading it and before launching it.
    pub kernel_hook: Option<&'static str>,
}

impl Capabilities {
    pub(super) const USUAL: Self = Self {
        words: Vocabulary::NEUTRAL,
        caveat: None,
        step_follows_lane: true,
        steps_alone: false,
        reports_hits_together: false,
        watches_global_memory: true,
        knows_instruction_bytes: true,
        misplaces_local_variables: false,
        kernel_hook: None,
    };
}

#[async_trait(?Send)]
pub trait Waves {
    /// The stop in `record`, if it is a wave's. `reason` is what any gdb would mean by it.
    async fn stop_info(&self, debugger: &Debugger, record: &Fields, reason: StopReason) -> Result<Option<StopInfo>>;

    /// The wave and lane in focus after a user's command, if that can have changed.
    async fn focus_after(
        &self,
        debugger: &Debugger,
        before: FrameContext,
        reply: &Reply,
    ) -> Result<Option<(Wave, u32)>>;

    /// Every resident wave. `threads` is the reply to `-thread-info`.
    async fn waves(&self, debugger: &Debugger, threads: &Fields) -> Result<Vec<Wave>>;

    /// Those of `waves` that still live, where they are now. Its cost must not depend on other waves.
    async fn refresh(&self, debugger: &Debugger, waves: &[Wave]) -> Result<Vec<Wave>>;

    /// The lanes that have a work-item, in order.
    async fn lanes(&self, debugger: &Debugger, wave: &Wave) -> Result<Vec<Lane>>;

    async fn dispatch(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<Dispatch>>;

    async fn device_name(&self, debugger: &Debugger, gpu: u64) -> Result<Option<String>>;

    async fn registers(&self, debugger: &Debugger, wave: &Wave, lanes: &[Lane]) -> Result<Vec<Register>>;
}

#[async_trait(?Send)]
pub trait Memory {
    /// As many bytes as can be read from the start; never made-up ones. `context` may be a host thread's.
    async fn read_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>>;

    async fn write_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        bytes: &[u8],
    ) -> Result<()>;

    /// The size of the workgroup's local memory.
    async fn local_memory_size(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<u64>>;

    /// Whether a variable of this type can itself be in local memory.
    fn may_be_in_local_memory(&self, declared: &Type) -> bool;

    /// The place that a pointer means, given the type of what it points to.
    fn pointee(&self, pointer: Address, _target: &Type) -> Address {
        pointer
    }

    /// Names at file scope that may be in local memory. `stack` is a lane's.
    async fn file_scope_names(&self, debugger: &Debugger, stack: &[Frame]) -> Vec<String>;
}

/// Memory that the debugger has given false zeros for.
pub struct Misread {
    /// An access of the same type that gives the true value, or fails as the memory should.
    pub truly: Expr,
    /// What to say if that fails.
    pub why_not: Unavailable,
    /// The memory is there, and `truly` reaches it.
    pub is_readable: bool,
}

/// What the lane reader must know about this debugger's values.
#[async_trait(?Send)]
pub trait Values {
    /// Why nothing can be read in a lane, if its wave's lanes have been listed and that is so.
    fn refuses_lane(&self, _context: FrameContext) -> Option<&'static str> {
        None
    }

    /// The expression as it must be put to mean one lane's part, if that differs.
    fn lane_expression(&self, _expression: &Expr, _lane: u32) -> Option<Expr> {
        None
    }

    /// A way to read a variable in many lanes at once.
    fn bulk(&self) -> Option<&dyn Bulk> {
        None
    }

    /// Whether a caller's variable is garbage while `innermost` runs, though the debugger shows a value for it.
    fn is_overwritten(&self, _variable: &Variable, _innermost: &str) -> bool {
        false
    }

    /// Whether this access can give zeros that are not really there.
    fn may_give_false_zeros(&self, _access: &Expr) -> bool {
        false
    }

    /// `None` if the zeros that `access` gives are really there.
    async fn misread(&self, _debugger: &Debugger, _context: FrameContext, _access: &Expr) -> Option<Misread> {
        None
    }
}

/// Conditions for breakpoints, in C.
pub trait Conditions {
    /// Whether the debugger is known to understand [`coordinate`](Self::coordinate) by now.
    fn knows_coordinates(&self) -> bool {
        true
    }

    /// By default, in the variables that CUDA and HIP share.
    fn coordinate(&self, coordinate: Coordinate) -> String {
        coordinate.expression().to_string()
    }

    fn global_id(&self, axis: usize) -> String {
        let [group, size, own] = [Vector::Group, Vector::GroupSize, Vector::LocalId]
            .map(|vector| self.coordinate(Coordinate { vector, axis }));
        format!("{group} * {size} + {own}")
    }

    fn filter_condition(&self, filter: Filter) -> Option<String> {
        self.knows_coordinates().then(|| coordinate_condition(self, filter))
    }

    /// Holds in these waves, which are of one workgroup.
    fn wave_condition(&self, waves: &[Wave]) -> Option<String>;

    /// Keeps other waves' breakpoint hits from ending this wave's step, where they could.
    fn step_guard(&self, wave: &Wave) -> Option<String>;
}

pub(super) fn coordinate_condition(conditions: &(impl Conditions + ?Sized), filter: Filter) -> String {
    let term = |axis: usize| match filter {
        Filter::Group(group) => {
            format!("{} == {}", conditions.coordinate(Coordinate { vector: Vector::Group, axis }), group.0[axis])
        }
        Filter::Item(item) => format!("{} == {}", conditions.global_id(axis), item.0[axis]),
    };
    (0..AXES.len()).map(term).collect::<Vec<_>>().join(" && ")
}

/// How one wave is moved while the others stay.
pub struct Solo {
    pub hold: Option<Command>,
    pub resume: Command,
    pub release: Option<Command>,
    /// `resume` goes on until a breakpoint, so it can wait for ever on a wave that is held.
    pub can_block: bool,
}

impl Solo {
    pub(super) fn by_locking() -> Self {
        let locking = |state| Some(Command::new("-gdb-set scheduler-locking").flag(state));
        Self { hold: locking("on"), resume: Command::new("-exec-continue"), release: locking("off"), can_block: true }
    }
}

#[async_trait(?Send)]
pub trait RunControl {
    /// What makes a lane the debugger's own for the length of a step, if selecting its frame does not.
    fn before_step(&self, _context: FrameContext) -> Option<Command> {
        None
    }

    fn solo(&self) -> Solo;

    /// The kernel that a call of [`Capabilities::kernel_hook`] is about, unless it is one of the runtime's own.
    async fn hooked_kernel(&self, _debugger: &Debugger, _context: FrameContext) -> Option<String> {
        None
    }
}
