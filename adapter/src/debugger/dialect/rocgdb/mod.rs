//! AMD's ROCgdb. A wave is a gdb thread, and its lanes share one stack.

mod bulk;
mod local_memory;
mod registers;
mod target_id;

use super::gpu::{Conditions, Memory, RunControl, Solo, Values, Waves};
use super::{Capabilities, Dialect, FrameSelection, Gpu, Kind, Options, Probe};
use crate::Result;
use crate::debugger::Debugger;
use crate::mi::{Command, Reply};
use crate::model::{
    Address, Dim3, Dispatch, Expr, Fault, Frame, FrameContext, Lane, Register, Space, StopInfo, StopReason, ThreadKey,
    Type, Wave,
};
use crate::vendor::Vendor;
use async_trait::async_trait;
use mi_parser::Fields;
use std::cell::Cell;

const MAX_SYMBOL_LENGTH: usize = 8192;

pub(super) const KIND: Kind = Kind { probe: Probe::MiCommand("lane-info"), create: || Box::<RocGdb>::default() };

const CAPABILITIES: Capabilities = Capabilities {
    misplaces_local_variables: true,
    // `catch load` does not see code objects, but the runtime looks up every kernel's descriptor.
    kernel_hook: Some("hsa_executable_get_symbol_by_name"),
    ..Capabilities::USUAL
};

#[derive(Default)]
struct RocGdb {
    /// Whether `threadIdx` and its kin are built in, as from ROCm 7.11. Only a stopped wave can tell.
    has_builtins: Cell<Option<bool>>,
}

impl Dialect for RocGdb {
    fn name(&self) -> &'static str {
        "ROCgdb"
    }

    fn vendor(&self) -> Option<Vendor> {
        Some(Vendor::Amd)
    }

    fn selection(&self, context: FrameContext) -> Result<FrameSelection> {
        let mut selection = FrameSelection::thread(
            context.thread.number().ok_or_else(|| error!("ROCgdb has no such wave"))?,
            context.level,
        );
        // The lane sticks to its wave after a command, so every command names it.
        if context.thread.wave().is_some() {
            selection.options.insert(1, ("--lane", context.lane));
        }
        Ok(selection)
    }

    fn setup(&self, options: &Options) -> Vec<Command> {
        options.precise_memory.then(|| Command::new("-gdb-set amdgpu precise-memory on")).into_iter().collect()
    }

    fn is_host_thread(&self, row: &Fields) -> bool {
        target_id::wave(row).is_none()
    }

    fn gpu(&self) -> Option<&dyn Gpu> {
        Some(self)
    }
}

impl Gpu for RocGdb {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }
}

#[async_trait(?Send)]
impl Waves for RocGdb {
    async fn stop_info(
        &self,
        debugger: &Debugger,
        record: &Fields,
        mut reason: StopReason,
    ) -> Result<Option<StopInfo>> {
        let Some(wave) = numbered_waves(debugger, record.parse("thread-id")).await?.pop() else { return Ok(None) };
        if self.has_builtins.get().is_none() && wave.group.is_some() {
            let answer = debugger.read_number(wave.context(), "threadIdx.x + blockIdx.x + blockDim.x").await;
            self.has_builtins.set(Some(answer.is_ok()));
        }
        if let StopReason::Fault(fault) = &mut reason {
            place_fault(debugger, &wave, fault).await;
        }
        let hit_lanes = target_id::lane_list(record.str("hit-lanes").unwrap_or(""));
        Ok(Some(StopInfo { hit_lanes, ..StopInfo::in_wave(wave, record.parse("lane-id").unwrap_or(0), reason) }))
    }

    async fn focus_after(
        &self,
        debugger: &Debugger,
        _before: FrameContext,
        reply: &Reply,
    ) -> Result<Option<(Wave, u32)>> {
        let selected = reply.selected.as_ref().unwrap_or(&reply.fields);
        let number =
            reply.selected.as_ref().map_or(reply.fields.parse("new-thread-id"), |selected| selected.parse("id"));
        Ok(numbered_waves(debugger, number).await?.pop().map(|wave| (wave, selected.parse("lane-id").unwrap_or(0))))
    }

    async fn waves(&self, debugger: &Debugger, threads: &Fields) -> Result<Vec<Wave>> {
        waves_among(debugger, threads.rows("threads")).await
    }

    async fn refresh(&self, debugger: &Debugger, waves: &[Wave]) -> Result<Vec<Wave>> {
        numbered_waves(debugger, waves.iter().filter_map(|wave| ThreadKey::Wave(wave.key).number())).await
    }

    async fn lanes(&self, debugger: &Debugger, wave: &Wave) -> Result<Vec<Lane>> {
        let reply = debugger.at(wave.context(), Command::new("-lane-info")).await?;
        Ok(reply.fields.rows("lanes").filter_map(target_id::lane).collect())
    }

    async fn dispatch(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<Dispatch>> {
        let shape = |row: Fields| {
            let group_size = Dim3::parse(row.str("workgroup")?, 1)?;
            let grid = Dim3::parse(row.str("grid")?, 1)?.zip(group_size, |items, size| items.div_ceil(size.max(1)));
            Some(Dispatch { id: wave.dispatch?, gpu: wave.gpu?, grid, group_size })
        };
        Ok(dispatch_row(debugger, wave.dispatch).await?.and_then(shape))
    }

    async fn device_name(&self, debugger: &Debugger, gpu: u64) -> Result<Option<String>> {
        let agents = debugger.mi.send(Command::new("-agent-info")).await?.fields;
        let agent = agents.rows("agents").find(|row| target_id::handle(row) == Some(gpu));
        Ok(agent.and_then(|agent| Some(format!("{} ({})", agent.str("name")?, agent.str("architecture")?))))
    }

    async fn registers(&self, debugger: &Debugger, wave: &Wave, _lanes: &[Lane]) -> Result<Vec<Register>> {
        registers::read(debugger, wave).await
    }
}

#[async_trait(?Send)]
impl Memory for RocGdb {
    async fn read_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>> {
        debugger.read_bytes(context, &spelling(address), length).await
    }

    async fn write_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        bytes: &[u8],
    ) -> Result<()> {
        debugger.write_bytes(context, address, spelling, bytes).await
    }

    async fn local_memory_size(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<u64>> {
        Ok(dispatch_row(debugger, wave.dispatch).await?.as_ref().and_then(local_memory::size))
    }

    fn may_be_in_local_memory(&self, declared: &Type) -> bool {
        // The address of a reference is that of what it refers to.
        !declared.is_reference()
    }

    async fn file_scope_names(&self, debugger: &Debugger, stack: &[Frame]) -> Vec<String> {
        local_memory::declared_in_sources(&debugger.sources, stack)
    }
}

#[async_trait(?Send)]
impl Values for RocGdb {
    fn lane_expression(&self, expression: &Expr, lane: u32) -> Option<Expr> {
        expression.has_convenience().then(|| registers::narrow(expression, lane))
    }

    fn bulk(&self) -> Option<&dyn super::bulk::Bulk> {
        Some(self)
    }
}

impl Conditions for RocGdb {
    fn knows_coordinates(&self) -> bool {
        self.has_builtins.get() == Some(true)
    }

    fn wave_condition(&self, waves: &[Wave]) -> Option<String> {
        let terms = waves.iter().map(|wave| Some(format!("$_gthread == {}", ThreadKey::Wave(wave.key).number()?)));
        Some(terms.collect::<Option<Vec<_>>>()?.join(" || "))
    }

    fn step_guard(&self, wave: &Wave) -> Option<String> {
        let own = self.wave_condition(std::slice::from_ref(wave))?;
        // Host threads keep their breakpoints. They have no wave id, but nor has a wave with unknown coordinates.
        Some(if wave.group.is_some() { format!("{own} || $_isvoid($_wave_id)") } else { own })
    }
}

#[async_trait(?Send)]
impl RunControl for RocGdb {
    fn solo(&self) -> Solo {
        Solo::by_locking()
    }

    async fn hooked_kernel(&self, debugger: &Debugger, context: FrameContext) -> Option<String> {
        // The second argument, on x86-64. A release build of the runtime has no names for its arguments.
        let name = debugger.read_bytes(context, "$rsi", MAX_SYMBOL_LENGTH).await.ok()?;
        let name = std::ffi::CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?;
        name.strip_suffix(".kd").filter(|name| !name.starts_with("__amd_rocclr_")).map(str::to_owned)
    }
}

fn spelling(address: Address) -> String {
    match address.space {
        Space::Private => format!("private_lane#{:#x}", address.offset),
        Space::Global | Space::Local | Space::Generic => address.to_string(),
    }
}

/// Those of the threads that are waves.
async fn numbered_waves(debugger: &Debugger, numbers: impl IntoIterator<Item = u32>) -> Result<Vec<Wave>> {
    let replies =
        debugger.mi.send_all(numbers.into_iter().map(|number| Command::new("-thread-info").arg(number))).await;
    waves_among(debugger, replies.iter().flatten().flat_map(|reply| reply.fields.rows("threads"))).await
}

async fn waves_among(debugger: &Debugger, threads: impl Iterator<Item = &Fields>) -> Result<Vec<Wave>> {
    let (mut waves, clusters): (Vec<Wave>, Vec<Option<Dim3>>) = threads.filter_map(target_id::wave).unzip();
    for wave in &mut waves {
        wave.location = debugger.jit.to_user(std::mem::take(&mut wave.location), wave.pc.unwrap_or(0));
    }
    if clusters.iter().all(Option::is_none) {
        return Ok(waves);
    }
    // In a cluster, the position that ROCgdb prints is relative to it.
    let dispatches = debugger.mi.send(Command::new("-dispatch-info")).await?.fields;
    for (wave, cluster) in waves.iter_mut().zip(clusters) {
        let Some(cluster) = cluster else { continue };
        let row = dispatches.rows("dispatches").find(|row| target_id::handle(row) == wave.dispatch);
        wave.group = row.zip(wave.group).and_then(|(row, group)| target_id::group_in_grid(row, cluster, group));
    }
    Ok(waves)
}

async fn dispatch_row(debugger: &Debugger, handle: Option<u64>) -> Result<Option<Fields>> {
    if handle.is_none() {
        return Ok(None);
    }
    let dispatches = debugger.mi.send(Command::new("-dispatch-info")).await?.fields;
    Ok(dispatches.rows("dispatches").find(|row| target_id::handle(row) == handle).cloned())
}

/// A memory fault is reported some instructions late, or in precise mode exactly one.
async fn place_fault(debugger: &Debugger, wave: &Wave, fault: &mut Fault) {
    fault.reported_late = fault.is_bad_access || fault.name == "SIGFPE";
    let mode = debugger.mi.send(Command::console("show amdgpu precise-memory")).await.unwrap_or_default().console;
    if let Some(pc) = wave.pc.filter(|_| fault.is_bad_access && mode.contains("currently enabled")) {
        let mut location = debugger.locate(&[pc.saturating_sub(1)]).await.pop().unwrap_or_default();
        location.function = debugger.inlined_function(pc.saturating_sub(1)).await.or(location.function);
        fault.site = Some(Frame { level: None, pc, location });
        fault.reported_late = false;
    }
}
