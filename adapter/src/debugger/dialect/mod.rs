//! What differs between debuggers. A new debugger is a module here and a line in [`KNOWN`].

pub mod bulk;
mod cuda_gdb;
mod gdb;
mod gdb_oneapi;
mod kind;
mod rocgdb;

pub(super) use cuda_gdb::failed_call;
pub(super) use kind::detect;

use super::Debugger;
use crate::Result;
use crate::mi::{Command, Reply};
use crate::model::{
    Address, Dispatch, Filter, Frame, FrameContext, Lane, Radix, Reading, Register, StopInfo, StopReason, Variable,
    Vocabulary, Wave,
};
use crate::vendor::Vendor;
use async_trait::async_trait;
use kind::{Kind, Probe};
use mi_parser::Fields;

/// In the order in which they are tried. Plain gdb is what is left.
const KNOWN: [Kind; 3] = [rocgdb::KIND, cuda_gdb::KIND, gdb_oneapi::KIND];

/// The launch settings that each debugger spells in its own way.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub precise_memory: bool,
    pub break_on_launch: bool,
    /// `stop`, `hide` or `ignore`.
    pub on_api_error: Option<String>,
}

/// How commands are made to act on a place.
#[derive(Default)]
pub struct FrameSelection {
    /// Commands that go first.
    pub prelude: Vec<Command>,
    /// Options for every command.
    pub options: Vec<(&'static str, u32)>,
    pub shortcut: Option<Shortcut>,
}

/// A cheaper first command for the prelude. It counts on where the debugger's focus is, and so it can miss.
pub struct Shortcut {
    pub command: Command,
    pub has_arrived: Box<dyn Fn(&Reply) -> bool>,
}

impl FrameSelection {
    fn thread(number: u32, level: u32) -> Self {
        Self { options: vec![("--thread", number), ("--frame", level)], ..Self::default() }
    }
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
    fn by_locking() -> Self {
        let locking = |state| Some(Command::new("-gdb-set scheduler-locking").flag(state));
        Self { hold: locking("on"), resume: Command::new("-exec-continue"), release: locking("off"), can_block: true }
    }
}

/// What the target must add to the debugger's own step of a wave.
#[derive(Clone, Copy)]
pub struct Stepper {
    /// The debugger passes over code in which the lane is inactive.
    pub follows_lane: bool,
    /// Other waves are to be held as in [`Solo`], for as long as the step does not wait for them.
    pub runs_alone: bool,
}

/// A work-item's place in the grid, as a breakpoint's condition can name it.
#[derive(Clone, Copy)]
pub enum Coordinate {
    Group,
    LocalId,
    GlobalId,
    GroupSize,
}

pub trait Dialect {
    fn name(&self) -> &'static str;

    fn vendor(&self) -> Option<Vendor> {
        None
    }

    fn selection(&self, context: FrameContext) -> Result<FrameSelection>;

    /// The place for what all lanes share, such as the stack and memory, where an inactive lane would be refused.
    fn whole_wave(&self, context: FrameContext) -> FrameContext {
        context
    }

    fn setup(&self, _options: &Options) -> Vec<Command> {
        Vec::new()
    }

    /// The first argument of `-target-select` for a dump.
    fn dump_target(&self, _is_gpu_only: bool) -> &'static str {
        "core"
    }

    /// An error about a value, without what only the debugger's authors need.
    fn plain_words(&self, message: &str) -> String {
        message.to_owned()
    }

    /// Why the debugger has quit by itself, if the last that it printed shows that.
    fn explain_exit(&self, _last_words: &str) -> Option<String> {
        None
    }

    /// Lists every host thread, and every wave that is a thread.
    fn thread_listing(&self) -> Command {
        Command::new("-thread-info")
    }

    /// Whether each GPU is a process to the debugger, which can outlive the program's.
    fn has_device_processes(&self) -> bool {
        false
    }

    /// `row` is from `-thread-info`.
    fn is_host_thread(&self, _row: &Fields) -> bool {
        true
    }

    fn gpu(&self) -> Option<&dyn Gpu> {
        None
    }
}

#[async_trait(?Send)]
pub trait Gpu {
    fn words(&self) -> Vocabulary;

    /// What the user is told once, at the first stop in a wave.
    fn caveat(&self) -> Option<&'static str> {
        None
    }

    /// The stop in `record`, if it is a wave's. `cause` is what any gdb would mean by it.
    async fn stop_info(&self, debugger: &Debugger, record: &Fields, cause: StopReason) -> Result<Option<StopInfo>>;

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

    /// Why nothing can be read in a lane, if its wave's lanes have been listed and that is so.
    fn refuses_lane(&self, _place: FrameContext) -> Option<&'static str> {
        None
    }

    async fn dispatch(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<Dispatch>>;

    async fn device_name(&self, debugger: &Debugger, gpu: u64) -> Result<Option<String>>;

    async fn registers(&self, debugger: &Debugger, wave: &Wave, lanes: &[Lane]) -> Result<Vec<Register>>;

    /// A way to read a variable in many lanes at once.
    fn bulk(&self) -> Option<&dyn bulk::Bulk> {
        None
    }

    /// Rewrites an expression so that a vector register in it means one lane's part.
    fn lane_expression(&self, expression: &str, _lane: u32) -> String {
        expression.to_owned()
    }

    /// As many bytes as can be read from the start; never made-up ones. `context` may be a host thread.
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

    /// What to show for an expression instead of `told`, if it has read zeros that are not really there.
    async fn correct_zeros(
        &self,
        _debugger: &Debugger,
        _place: FrameContext,
        _expression: &str,
        _told: &Reading,
        _radix: Radix,
    ) -> Option<Reading> {
        None
    }

    /// Whether such zeros can have gone into a value of this expression that is not zero.
    fn may_hide_false_zeros(&self, _expression: &str) -> bool {
        false
    }

    /// The size of the workgroup's local memory.
    async fn local_memory_size(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<u64>>;

    /// Whether a variable of this type can itself be in local memory.
    fn may_be_in_local_memory(&self, variable: &Variable) -> bool;

    /// What a printed pointer points to. `target_type` is the type of that.
    fn pointee(&self, pointer: &str, _target_type: &str) -> Option<Address> {
        Address::in_pointer(pointer)
    }

    /// An expression for a pointer to something of a plain type at an offset in local memory.
    fn local_pointer(&self, pointer_type: &str, offset: u64) -> String;

    /// Names at file scope that may be in local memory. `stack` is a lane's.
    async fn file_scope_names(&self, debugger: &Debugger, stack: &[Frame]) -> Vec<String>;

    /// Whether compilers are known to give variables in local memory wrong addresses.
    fn misplaces_local_variables(&self) -> bool {
        false
    }

    /// An expression for one axis of a coordinate. By default, in the variables that CUDA and HIP share.
    fn coordinate(&self, coordinate: Coordinate, axis: usize) -> String {
        let axis = ["x", "y", "z"][axis % 3];
        match coordinate {
            Coordinate::Group => format!("blockIdx.{axis}"),
            Coordinate::LocalId => format!("threadIdx.{axis}"),
            Coordinate::GlobalId => format!("blockIdx.{axis} * blockDim.{axis} + threadIdx.{axis}"),
            Coordinate::GroupSize => format!("blockDim.{axis}"),
        }
    }

    /// A breakpoint condition for the filter, if the debugger is known to understand a [`Coordinate`] by now.
    fn filter_condition(&self, filter: Filter) -> Option<String>;

    /// A breakpoint condition that holds in these waves, which are of one workgroup.
    fn wave_condition(&self, waves: &[Wave]) -> Option<String>;

    /// A condition that keeps other waves' breakpoint hits from ending this wave's step, where they could.
    fn step_guard(&self, wave: &Wave) -> Option<String>;

    fn stepper(&self) -> Stepper {
        Stepper { follows_lane: true, runs_alone: false }
    }

    /// What makes a lane the debugger's own for the length of a step, if aiming does not.
    fn before_step(&self, _place: FrameContext) -> Option<Command> {
        None
    }

    fn solo(&self) -> Solo;

    /// Whether a caller's variable is garbage while `innermost` runs, though the debugger shows a value for it.
    fn is_overwritten(&self, _variable: &Variable, _innermost: &str) -> bool {
        false
    }

    /// Whether one stop stands for all the waves that have reached a breakpoint.
    fn reports_hits_together(&self) -> bool {
        false
    }

    fn watches_global_memory(&self) -> bool {
        true
    }

    fn knows_instruction_bytes(&self) -> bool {
        true
    }

    /// For `breakOnLaunch`, where the debugger has no setting for it: a host function that the runtime calls for each
    /// kernel, after loading it and before launching it.
    fn kernel_hook(&self) -> Option<&'static str> {
        None
    }

    /// The kernel that a call of the hook is about, unless it is one of the runtime's own.
    async fn hooked_kernel(&self, _debugger: &Debugger, _place: FrameContext) -> Option<String> {
        None
    }
}

fn coordinate_condition(gpu: &dyn Gpu, filter: Filter) -> String {
    let (coordinate, wanted) = match filter {
        Filter::Group(group) => (Coordinate::Group, group),
        Filter::Item(item) => (Coordinate::GlobalId, item),
    };
    [0, 1, 2].map(|axis| format!("{} == {}", gpu.coordinate(coordinate, axis), wanted.0[axis])).join(" && ")
}
