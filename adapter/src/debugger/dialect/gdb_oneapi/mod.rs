//! Intel's gdb-oneapi. Written from its source, and never run on hardware.
//!
//! Each device is a process of its own, with a gdb thread for every hardware thread. One that is at work runs a
//! sub-group, which is our wave. Only its active lanes can be read.

mod auto_attach;
mod expressions;
mod registers;
mod slm;
mod threads;

use super::gpu::{Conditions, Memory, RunControl, Solo, Values, Waves, coordinate_condition};
use super::{Capabilities, Dialect, FrameSelection, Gpu, Kind, Options, Probe};
use crate::Result;
use crate::debugger::Debugger;
use crate::mi::{Command, Reply};
use crate::model::address::parse_unsigned;
use crate::model::expression::coordinates::{Coordinate, Vector};
use crate::model::{
    Address, Dispatch, Expr, Filter, Frame, FrameContext, Lane, Register, Space, StopInfo, StopReason, ThreadKey, Type,
    Vocabulary, Wave, lane_set,
};
use crate::vendor::Vendor;
use async_trait::async_trait;
use mi_parser::Fields;
use regex::Regex;
use std::sync::LazyLock;

/// In a place: the thread itself, and none of its lanes.
const NO_LANE: u32 = u32::MAX;
const INACTIVE: &str = "the lane is inactive";
/// On the host the coordinates are void, and a subscript of that is an error.
const ON_HOST: &str = "$_isvoid($_thread_workgroup)";
const MAX_KERNEL_NAME: usize = 8192;

static INACTIVE_LANE: LazyLock<Regex> = regex!(r"^SIMD lane \d+ is inactive");
static SWITCHED_LANE: LazyLock<Regex> = regex!(r"\[Switching to [^\n]*lane (\d+)");

pub(super) const KIND: Kind = Kind { probe: Probe::Feature("simd-lanes"), create: || Box::<GdbOneApi>::default() };

const CAPABILITIES: Capabilities = Capabilities {
    words: Vocabulary {
        wave: "sub-group",
        group: "work-group",
        item: "work-item",
        local_memory: "Shared Local Memory",
    },
    caveat: Some(
        "gpusan-dap's support for gdb-oneapi has never run on Intel hardware. Coordinates have SYCL's last index first.",
    ),
    step_follows_lane: false,
    // It can only single-step for one, in every thread of the device.
    watches_global_memory: false,
    kernel_hook: Some("zeKernelCreate"),
    ..Capabilities::USUAL
};

#[derive(Default)]
struct GdbOneApi {
    threads: threads::Threads,
}

impl Dialect for GdbOneApi {
    fn name(&self) -> &'static str {
        "gdb-oneapi"
    }

    fn vendor(&self) -> Option<Vendor> {
        Some(Vendor::Intel)
    }

    fn selection(&self, context: FrameContext) -> Result<FrameSelection> {
        let number = context.thread.number().ok_or_else(|| error!("gdb-oneapi has no such sub-group"))?;
        let mut selection = FrameSelection::thread(number, context.level);
        if let Some(key) = context.thread.wave() {
            self.threads.check_occupant(number, key)?;
            selection.options.splice(1..1, (context.lane != NO_LANE).then_some(("--lane", context.lane)));
        }
        Ok(selection)
    }

    fn whole_wave(&self, context: FrameContext) -> FrameContext {
        FrameContext { lane: NO_LANE, ..context }
    }

    fn setup(&self, _options: &Options) -> Vec<Command> {
        auto_attach::environment()
    }

    fn plain_words(&self, message: &str) -> String {
        if INACTIVE_LANE.is_match(message) { INACTIVE } else { message }.to_owned()
    }

    fn explain_exit(&self, last_words: &str) -> Option<String> {
        auto_attach::explain(last_words)
    }

    fn thread_listing(&self) -> Command {
        threads::listing()
    }

    /// An idle hardware thread has no frame. Vectorised host code has lanes too, so those prove nothing.
    fn is_host_thread(&self, row: &Fields) -> bool {
        row.fields("frame").is_some() && !threads::is_on_device(row)
    }

    fn has_device_processes(&self) -> bool {
        true
    }

    fn gpu(&self) -> Option<&dyn Gpu> {
        Some(self)
    }
}

impl Gpu for GdbOneApi {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }
}

#[async_trait(?Send)]
impl Waves for GdbOneApi {
    async fn stop_info(
        &self,
        debugger: &Debugger,
        record: &Fields,
        mut reason: StopReason,
    ) -> Result<Option<StopInfo>> {
        self.threads.forget_occupants();
        if self.is_host_thread(record) {
            return Ok(None);
        }
        let Some(number) = record.parse("thread-id") else { return Ok(None) };
        let Some(wave) = self.threads.numbered(debugger, &[number]).await?.pop() else {
            let listing = debugger.mi.send(threads::listing()).await?.fields;
            let hosts: Vec<u32> = debugger.hosts_among(&listing).map(|host| host.number).collect();
            let instead = hosts.first().filter(|_| !hosts.contains(&number));
            return Ok(instead.map(|&host| StopInfo { is_vacant: true, ..StopInfo::on_host(host, reason) }));
        };
        if let StopReason::Fault(fault) = &mut reason {
            fault.reported_late = fault.is_bad_access;
        }
        let hit_lanes = lane_set::from_mask(record.str("hit-lanes-mask").and_then(parse_unsigned).unwrap_or(0));
        let lane = match hit_lanes.first() {
            Some(&first) => first,
            None => threads::current_lane(debugger, &wave).await,
        };
        Ok(Some(StopInfo { hit_lanes, ..StopInfo::in_wave(wave, lane, reason) }))
    }

    async fn focus_after(
        &self,
        debugger: &Debugger,
        before: FrameContext,
        reply: &Reply,
    ) -> Result<Option<(Wave, u32)>> {
        let selected = reply.selected.as_ref().and_then(|selected| selected.parse("id"));
        let Some(number) = selected.or(reply.fields.parse("new-thread-id")) else { return Ok(None) };
        let Some(wave) = self.threads.numbered(debugger, &[number]).await?.pop() else {
            if debugger.host_threads(&[number]).await.is_empty() {
                fail!("Thread {number} is an idle hardware thread. `sub-groups` lists those that are at work.");
            }
            return Ok(None);
        };
        // No record names the lane, and gdb goes back to the old one as the command ends.
        let lane = match SWITCHED_LANE.captures(&reply.console).and_then(|found| found[1].parse().ok()) {
            Some(lane) => lane,
            None if reply.selected.is_some() && before.thread == ThreadKey::Wave(wave.key) => before.lane,
            None => threads::current_lane(debugger, &wave).await,
        };
        Ok(Some((wave, lane)))
    }

    async fn waves(&self, debugger: &Debugger, threads: &Fields) -> Result<Vec<Wave>> {
        self.threads.all(debugger, threads).await
    }

    async fn refresh(&self, debugger: &Debugger, waves: &[Wave]) -> Result<Vec<Wave>> {
        let numbers: Vec<_> = waves.iter().filter_map(|wave| ThreadKey::Wave(wave.key).number()).collect();
        let now = self.threads.numbered(debugger, &numbers).await?;
        Ok(waves.iter().filter_map(|old| now.iter().find(|new| new.key == old.key).cloned()).collect())
    }

    async fn lanes(&self, debugger: &Debugger, wave: &Wave) -> Result<Vec<Lane>> {
        self.threads.lanes(debugger, wave).await
    }

    async fn dispatch(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<Dispatch>> {
        threads::dispatch(debugger, wave).await
    }

    async fn device_name(&self, debugger: &Debugger, gpu: u64) -> Result<Option<String>> {
        let (devices, group) = (debugger.mi.send(Command::new("-device-info")).await, format!("i{gpu}"));
        let is_it = |row: &&Fields| row.str("thread-groups").unwrap_or("").split([',', ' ']).any(|own| own == group);
        let devices = devices.unwrap_or_default().fields;
        Ok(devices.rows("devices").find(is_it).and_then(|row| Some(row.str("device-name")?.to_owned())))
    }

    async fn registers(&self, debugger: &Debugger, wave: &Wave, lanes: &[Lane]) -> Result<Vec<Register>> {
        registers::read(debugger, self.whole_wave(wave.context()), lanes).await
    }
}

#[async_trait(?Send)]
impl Memory for GdbOneApi {
    async fn read_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>> {
        match slm::resolve(address)? {
            Address { space: Space::Local, offset } => {
                slm::read(debugger, self.whole_wave(context), offset, length).await
            }
            global => debugger.read_bytes(self.whole_wave(context), &global.to_string(), length).await,
        }
    }

    async fn write_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        bytes: &[u8],
    ) -> Result<()> {
        match slm::resolve(address)? {
            Address { space: Space::Local, offset } => {
                slm::write(debugger, self.whole_wave(context), offset, bytes).await
            }
            global => debugger.write_bytes(self.whole_wave(context), global, |at| at.to_string(), bytes).await,
        }
    }

    async fn local_memory_size(&self, _debugger: &Debugger, _wave: &Wave) -> Result<Option<u64>> {
        Ok(None)
    }

    fn may_be_in_local_memory(&self, declared: &Type) -> bool {
        slm::holds(declared)
    }

    fn pointee(&self, pointer: Address, target: &Type) -> Address {
        slm::pointee(pointer, target)
    }

    async fn file_scope_names(&self, _debugger: &Debugger, _stack: &[Frame]) -> Vec<String> {
        Vec::new()
    }
}

#[async_trait(?Send)]
impl Values for GdbOneApi {
    fn refuses_lane(&self, context: FrameContext) -> Option<&'static str> {
        self.threads.is_inactive(context).then_some(INACTIVE)
    }

    fn lane_expression(&self, expression: &Expr, _lane: u32) -> Option<Expr> {
        expressions::spell_out_slice(expression)
    }
}

impl Conditions for GdbOneApi {
    fn coordinate(&self, Coordinate { vector, axis }: Coordinate) -> String {
        match vector {
            Vector::Group => format!("$_thread_workgroup[{axis}]"),
            Vector::LocalId => format!("$_workitem_local_id[{axis}]"),
            Vector::GroupSize => format!("$_workitem_local_size[{axis}]"),
            Vector::GridSize => format!("(($_workitem_global_size[{axis}] - 1) / $_workitem_local_size[{axis}] + 1)"),
        }
    }

    fn global_id(&self, axis: usize) -> String {
        format!("$_workitem_global_id[{axis}]")
    }

    fn filter_condition(&self, filter: Filter) -> Option<String> {
        Some(format!("!{ON_HOST} && {}", coordinate_condition(self, filter)))
    }

    /// The thread alone would also stop the work-groups that use it later.
    fn wave_condition(&self, waves: &[Wave]) -> Option<String> {
        let terms = waves.iter().map(|wave| Some(format!("$_gthread == {}", ThreadKey::Wave(wave.key).number()?)));
        let in_threads = terms.collect::<Option<Vec<_>>>()?.join(" || ");
        Some(match waves.first()?.group {
            Some(group) => format!("({in_threads}) && {}", coordinate_condition(self, Filter::Group(group))),
            None => in_threads,
        })
    }

    fn step_guard(&self, wave: &Wave) -> Option<String> {
        Some(format!("{ON_HOST} || ({})", self.wave_condition(std::slice::from_ref(wave))?))
    }
}

#[async_trait(?Send)]
impl RunControl for GdbOneApi {
    /// `--lane` is undone as a command returns, before the step has ended and a function's result is read.
    fn before_step(&self, context: FrameContext) -> Option<Command> {
        let number = context.thread.number().filter(|_| !self.threads.is_inactive(context))?;
        Some(Command::new("-thread-select").context("--thread", number).context("--lane", context.lane).arg(number))
    }

    fn solo(&self) -> Solo {
        Solo::by_locking()
    }

    async fn hooked_kernel(&self, debugger: &Debugger, context: FrameContext) -> Option<String> {
        // `pKernelName` in the second argument, on x86-64. A release build has no names or types for its arguments.
        let name = debugger.read_bytes(context, "((char **)$rsi)[3]", MAX_KERNEL_NAME).await.ok()?;
        Some(std::ffi::CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?.to_owned())
    }
}
