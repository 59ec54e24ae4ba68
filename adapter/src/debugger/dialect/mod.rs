//! What differs between debuggers. A new debugger is a module here and a line in [`KNOWN`].

pub mod bulk;
mod cuda_gdb;
mod gdb;
mod gdb_oneapi;
mod gpu;
mod kind;
mod rocgdb;

pub(super) use cuda_gdb::failed_call;
pub use gpu::{Capabilities, Gpu, MachineCode, Misread, Precision, Screen};
pub(super) use kind::detect;

use crate::Result;
use crate::mi::{Command, Reply};
use crate::model::FrameContext;
use crate::vendor::Vendor;
use kind::{Kind, Probe};
use mi_parser::Fields;

/// In the order in which they are tried. Plain gdb is what is left.
const KNOWN: [Kind; 4] = [rocgdb::KIND, cuda_gdb::KIND, gdb_oneapi::KIND, rocgdb::upstream::KIND];

/// The launch settings that each debugger spells in its own way.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub precise_memory: bool,
    pub break_on_launch: bool,
    /// `stop`, `hide` or `ignore`.
    pub on_api_error: Option<String>,
}

/// How commands are made to act on a frame.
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

/// A wave that a signal had stopped when a dump was written.
pub struct DumpedFault {
    pub thread: u32,
    pub signal: String,
    pub meaning: String,
}

pub trait Dialect {
    fn name(&self) -> &'static str;

    fn vendor(&self) -> Option<Vendor> {
        None
    }

    /// For a debugger that acts as plain gdb until a program uses a GPU: whose GPU that must be.
    fn awaited_vendor(&self) -> Option<Vendor> {
        None
    }

    /// The program will use a GPU of the awaited vendor.
    fn expect_gpu(&self) {}

    /// `library` is from `=library-loaded`.
    fn note_library(&self, _library: &Fields) {}

    fn selection(&self, context: FrameContext) -> Result<FrameSelection>;

    /// The context for what all lanes share, such as the stack and memory, where an inactive lane would be refused.
    fn whole_wave(&self, context: FrameContext) -> FrameContext {
        context
    }

    fn setup(&self, _options: &Options) -> Vec<Command> {
        Vec::new()
    }

    /// The waves that have faulted, if opening a dump has `printed` them.
    fn dumped_faults(&self, _printed: &str) -> Vec<DumpedFault> {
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
