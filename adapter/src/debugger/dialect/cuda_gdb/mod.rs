//! NVIDIA's cuda-gdb. Warps are not gdb threads: one global focus says which lane every command means.

mod api_errors;
mod attach;
mod conditions;
mod dump;
mod ended_warp;
mod false_zeros;
mod fault;
mod machine_code;
mod memory;
mod registers;
mod warps;

pub use api_errors::failed_call;

use super::gpu::{RunControl, Solo, Values, Waves};
use super::{Capabilities, Dialect, FrameSelection, Gpu, Kind, MachineCode, Misread, Options, Probe, Shortcut};
use crate::Result;
use crate::binary::InlinedCalls;
use crate::debugger::Debugger;
use crate::mi::{Command, Reply};
use crate::model::{
    Dim3, Dispatch, Expr, FrameContext, Lane, Register, StopInfo, StopReason, ThreadKey, Variable, Vocabulary, Wave,
    WaveKey,
};
use crate::vendor::Vendor;
use async_trait::async_trait;
use mi_parser::Fields;
use regex::Regex;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::LazyLock;

const WARP_SIZE: u32 = 32;
static API_ERROR: LazyLock<Regex> = regex!(r"^Error: \w+\([^)]*\): (.*), error=CUDBG");
static FOCUS: LazyLock<Regex> = regex!(r"kernel (?<kernel>\d+), block (?<blockIdx>\S+), thread (?<threadIdx>\S+)");

pub(super) const KIND: Kind = Kind { probe: Probe::MiCommand("cuda-info-warps"), create: || Box::<CudaGdb>::default() };

const CAPABILITIES: Capabilities = Capabilities {
    words: Vocabulary { wave: "warp", group: "block", item: "thread", local_memory: "Shared Memory" },
    reports_hits_together: true,
    // It accepts such a watchpoint, which then never triggers.
    watches_global_memory: false,
    max_watchpoints: Some(4),
    // It gives zeros for them, or in a dump an error.
    knows_instruction_bytes: false,
    ..Capabilities::USUAL
};

#[derive(Default)]
struct CudaGdb {
    /// By cuda-gdb's kernel number, which is not reused.
    kernels: RefCell<BTreeMap<u64, Dispatch>>,
    is_dump: Cell<bool>,
    libraries: RefCell<BTreeSet<String>>,
    /// Where the focus probably is.
    last_selection: Cell<Option<ThreadKey>>,
    /// cuda-gdb 12.4 does not say where the focus is unless it has moved, so a cheaper switch cannot be checked.
    is_terse: Rc<Cell<bool>>,
    /// Indexed by the first search.
    dump: tokio::sync::OnceCell<Option<Rc<dump::Dump>>>,
    snapshots: dump::LiveSnapshots,
    /// By cuda-gdb's copy of each cubin.
    inlined_calls: RefCell<BTreeMap<PathBuf, InlinedCalls>>,
}

impl Dialect for CudaGdb {
    fn name(&self) -> &'static str {
        "cuda-gdb"
    }

    fn vendor(&self) -> Option<Vendor> {
        Some(Vendor::Nvidia)
    }

    fn note_library(&self, library: &Fields) {
        self.libraries.borrow_mut().extend(library.str("target-name").map(str::to_owned));
    }

    fn selection(&self, context: FrameContext) -> Result<FrameSelection> {
        let is_near = self.last_selection.replace(Some(context.thread)) == Some(context.thread);
        let mut shortcut = None;
        let switch = match context.thread {
            ThreadKey::Wave(WaveKey::Positioned { dispatch, group, index }) => {
                let rank = u64::from(index * WARP_SIZE + context.lane);
                let thread = Dim3::unflatten(rank, self.known_kernel(dispatch)?.group_size);
                shortcut = (is_near && !self.is_terse.get())
                    .then(|| within_warp(context.lane, dispatch, group, thread, self.is_terse.clone()));
                Command::new(&format!("-cuda-focus-switch kernel {dispatch} block {group} thread {thread}"))
            }
            // `--thread` alone leaves the GPU in focus for commands that resume.
            ThreadKey::Host(number) | ThreadKey::Wave(WaveKey::Numbered(number) | WaveKey::InSlot { number, .. }) => {
                Command::new("-thread-select").arg(number)
            }
        };
        // `--frame` needs `--thread`, which means the host.
        Ok(FrameSelection {
            prelude: vec![switch, Command::new("-stack-select-frame").arg(context.level)],
            options: Vec::new(),
            shortcut,
        })
    }

    fn setup(&self, options: &Options) -> Vec<Command> {
        let on_launch = options.break_on_launch.then(|| Command::new("-gdb-set cuda break_on_launch application"));
        on_launch
            .into_iter()
            .chain(options.on_api_error.iter().map(|action| Command::new("-gdb-set cuda api_failures").arg(action)))
            .collect()
    }

    fn dump_target(&self, is_gpu_only: bool) -> &'static str {
        self.is_dump.set(true);
        if is_gpu_only { "cudacore" } else { "core" }
    }

    fn plain_words(&self, message: &str) -> String {
        API_ERROR.captures(message).map_or(message.to_owned(), |parts| parts[1].to_owned())
    }

    fn is_host_thread(&self, row: &Fields) -> bool {
        // A GPU dump gets one thread that stands for the focus.
        row.str("target-id") != Some("<main task>")
    }

    fn gpu(&self) -> Option<&dyn Gpu> {
        Some(self)
    }
}

impl Gpu for CudaGdb {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn machine_code(&self) -> Option<&dyn MachineCode> {
        Some(self)
    }
}

#[async_trait(?Send)]
impl Waves for CudaGdb {
    async fn stop_info(&self, debugger: &Debugger, record: &Fields, reason: StopReason) -> Result<Option<StopInfo>> {
        self.last_selection.take();
        let with_no_warp = |fault| Some(StopInfo::on_host(record.parse("thread-id")?, StopReason::Fault(fault)));
        if let Some(fault) = ended_warp::in_dump(debugger, record).await {
            return Ok(with_no_warp(fault));
        }
        let Some(focus) = record.fields("CudaFocus") else { return Ok(None) };
        let Some((wave, lane)) = self.focused_warp(debugger, focus, record.fields("frame")).await? else {
            return Ok(None);
        };
        let reason = match reason {
            StopReason::Fault(_) | StopReason::Pause => fault::refine(debugger, &wave, record, reason).await?,
            other => other,
        };
        Ok(match reason {
            StopReason::Fault(fault) if fault.is_orphan => with_no_warp(fault),
            reason => Some(StopInfo::in_wave(wave, lane, reason)),
        })
    }

    async fn focus_after(
        &self,
        debugger: &Debugger,
        _before: FrameContext,
        _reply: &Reply,
    ) -> Result<Option<(Wave, u32)>> {
        self.last_selection.take();
        // cuda-gdb 12.4 answers MI's form of this with lines that are not MI.
        let reply = debugger.mi.send(Command::console("cuda kernel block thread")).await.unwrap_or_default();
        let Some(found) = FOCUS.captures(&reply.console) else { return Ok(None) };
        let mut focus = Fields::default();
        for name in ["kernel", "blockIdx", "threadIdx"] {
            focus.push(name, &found[name]);
        }
        let Some((wave, lane)) = self.focused_warp(debugger, &focus, None).await? else { return Ok(None) };
        Ok(self.refresh(debugger, &[wave]).await?.pop().map(|wave| (wave, lane)))
    }

    async fn waves(&self, debugger: &Debugger, _threads: &Fields) -> Result<Vec<Wave>> {
        self.all_warps(debugger).await
    }

    async fn refresh(&self, debugger: &Debugger, waves: &[Wave]) -> Result<Vec<Wave>> {
        self.these_warps(debugger, waves).await
    }

    async fn lanes(&self, debugger: &Debugger, wave: &Wave) -> Result<Vec<Lane>> {
        let table = debugger.at(wave.context(), Command::new("-cuda-info-lanes")).await?.fields;
        Ok(table_rows(&table).filter_map(warps::lane).collect())
    }

    async fn dispatch(&self, _debugger: &Debugger, wave: &Wave) -> Result<Option<Dispatch>> {
        wave.dispatch.map(|kernel| self.known_kernel(kernel)).transpose()
    }

    async fn device_name(&self, debugger: &Debugger, gpu: u64) -> Result<Option<String>> {
        let table = debugger.mi.send(Command::new("-cuda-info-devices")).await?.fields;
        let row = table_rows(&table).find(|row| row.parse("device") == Some(gpu));
        Ok(row.and_then(|row| Some(format!("{} ({})", row.str("name")?, row.str("sm_type")?))))
    }

    async fn registers(&self, debugger: &Debugger, wave: &Wave, lanes: &[Lane]) -> Result<Vec<Register>> {
        registers::read(debugger, wave, lanes).await
    }

    fn loaded_libraries(&self) -> Vec<String> {
        self.libraries.borrow().iter().cloned().collect()
    }
}

#[async_trait(?Send)]
impl Values for CudaGdb {
    /// Before 13.1 it crashes at a variable in a PTX register, unless it happens to have read such a one.
    fn describes_scopes(&self) -> bool {
        false
    }

    fn bulk(&self) -> Option<&dyn super::bulk::Bulk> {
        Some(self)
    }

    /// These never return, so they save no register, yet cuda-gdb unwinds them as if they had.
    fn is_overwritten(&self, variable: &Variable, innermost: &str) -> bool {
        matches!(innermost, "__assert_fail" | "__assertfail") && memory::is_in_register(&variable.declared)
    }

    fn may_give_false_zeros(&self, access: &Expr) -> bool {
        !self.is_dump.get() && !false_zeros::is_on_device(access)
    }

    async fn misread(&self, debugger: &Debugger, context: FrameContext, access: &Expr) -> Option<Misread> {
        false_zeros::examine(debugger, context, access).await
    }
}

#[async_trait(?Send)]
impl RunControl for CudaGdb {
    async fn attach_command(&self, debugger: &Debugger, pid: u32) -> Option<Command> {
        attach::command(&debugger.version().await?, pid)
    }

    fn wave_stepping(&self, is_on: bool) -> Option<Command> {
        Some(Command::new("-gdb-set cuda step_divergent_lanes").flag(if is_on { "off" } else { "on" }))
    }

    fn solo(&self) -> Solo {
        // A step moves only the focused warp, and its block as far as a barrier needs.
        Solo { hold: None, resume: Command::new("-exec-next"), release: None, can_block: false }
    }
}

/// Naming the block makes cuda-gdb search all warps, which on a full GPU takes five times as long.
fn within_warp(lane: u32, kernel: u64, block: Dim3, thread: Dim3, is_terse: Rc<Cell<bool>>) -> Shortcut {
    let has_arrived = move |reply: &Reply| {
        is_terse.set(reply.fields.fields("CudaFocus").is_none());
        reply.fields.fields("CudaFocus").is_some_and(|focus| {
            let position = |name| Dim3::parse(focus.str(name)?, 0);
            (focus.parse("kernel"), position("blockIdx"), position("threadIdx"))
                == (Some(kernel), Some(block), Some(thread))
        })
    };
    Shortcut { command: Command::new("-cuda-focus-switch lane").arg(lane), has_arrived: Box::new(has_arrived) }
}

/// The rows of a `-cuda-info-…` reply, which is one table.
fn table_rows(reply: &Fields) -> impl Iterator<Item = &Fields> {
    reply.values().filter_map(|table| table.as_fields()).flat_map(|table| table.rows("body"))
}
