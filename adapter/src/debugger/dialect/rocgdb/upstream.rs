//! Upstream gdb, built with AMD's amd-dbgapi library. It shares ROCgdb's waves, registers and run control, but has no
//! lanes, dispatches or address spaces, and so no variables in a kernel.
//!
//! Some distributions' only gdb is one, so it stays plain gdb until a program is known to use an AMD GPU.

use super::{RocGdb, registers};
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::gpu::{Conditions, Memory, Precision, RunControl, Solo, Values, Waves};
use crate::debugger::dialect::{Capabilities, Dialect, FrameSelection, Gpu, Kind, MachineCode, Options, Probe};
use crate::mi::{Command, Reply};
use crate::model::{
    Address, Dispatch, Expr, Frame, FrameContext, Lane, LaneState, Register, Space, StopInfo, StopReason, Type, Wave,
};
use crate::vendor::Vendor;
use async_trait::async_trait;
use mi_parser::Fields;
use std::cell::Cell;

pub(in crate::debugger::dialect) const KIND: Kind =
    Kind { probe: Probe::Setting("amdgpu precise-memory"), create: || Box::<Upstream>::default() };

const CAPABILITIES: Capabilities = Capabilities {
    caveat: Some(
        "This gdb shows AMD's waves, lanes, registers and global memory. A kernel's variables, its LDS and \
         work-items' positions need ROCgdb.",
    ),
    // It would take a private address for a global one, and a vector register's first lane for every lane.
    refuses_variables: Some("a kernel's variables need ROCgdb"),
    step_follows_lane: false,
    misplaces_local_variables: false,
    ..super::CAPABILITIES
};

#[derive(Default)]
struct Upstream {
    rocgdb: RocGdb,
    expects_gpu: Cell<bool>,
    /// Only amd-dbgapi reports one, so the GPU can indeed be debugged.
    has_code_object: Cell<bool>,
}

impl Dialect for Upstream {
    fn name(&self) -> &'static str {
        "gdb"
    }

    fn vendor(&self) -> Option<Vendor> {
        self.has_code_object.get().then_some(Vendor::Amd)
    }

    fn awaited_vendor(&self) -> Option<Vendor> {
        Some(Vendor::Amd)
    }

    fn expect_gpu(&self) {
        self.expects_gpu.set(true);
    }

    fn note_library(&self, library: &Fields) {
        if library.str("host-name").is_some_and(|name| name.starts_with("file://") || name.starts_with("memory://")) {
            self.has_code_object.set(true);
        }
    }

    fn selection(&self, context: FrameContext) -> Result<FrameSelection> {
        let number = context.thread.number().ok_or_else(|| error!("gdb has no such wave"))?;
        Ok(FrameSelection::thread(number, context.level))
    }

    fn setup(&self, options: &Options) -> Vec<Command> {
        self.rocgdb.setup(options)
    }

    fn is_host_thread(&self, row: &Fields) -> bool {
        self.rocgdb.is_host_thread(row)
    }

    fn gpu(&self) -> Option<&dyn Gpu> {
        (self.expects_gpu.get() || self.has_code_object.get()).then_some(self)
    }
}

impl Gpu for Upstream {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn machine_code(&self) -> Option<&dyn MachineCode> {
        Some(&self.rocgdb)
    }
}

impl Upstream {
    /// gdb selects no lane, so this one stands for it.
    async fn first_active_lane(&self, debugger: &Debugger, wave: &Wave) -> u32 {
        let lanes = self.lanes(debugger, wave).await.unwrap_or_default();
        lanes.iter().find(|lane| lane.state == LaneState::Active).map_or(0, |lane| lane.index)
    }
}

#[async_trait(?Send)]
impl Waves for Upstream {
    async fn stop_info(&self, debugger: &Debugger, record: &Fields, reason: StopReason) -> Result<Option<StopInfo>> {
        let Some(mut info) = self.rocgdb.stop_info(debugger, record, reason).await? else { return Ok(None) };
        if let Some(wave) = &info.wave {
            info.lane = self.first_active_lane(debugger, wave).await;
        }
        Ok(Some(info))
    }

    async fn focus_after(
        &self,
        debugger: &Debugger,
        before: FrameContext,
        reply: &Reply,
    ) -> Result<Option<(Wave, u32)>> {
        let Some((wave, _)) = self.rocgdb.focus_after(debugger, before, reply).await? else { return Ok(None) };
        let is_same = before.thread.wave() == Some(wave.key);
        let lane = if is_same { before.lane } else { self.first_active_lane(debugger, &wave).await };
        Ok(Some((wave, lane)))
    }

    async fn waves(&self, debugger: &Debugger, threads: &Fields) -> Result<Vec<Wave>> {
        self.rocgdb.waves(debugger, threads).await
    }

    async fn refresh(&self, debugger: &Debugger, waves: &[Wave]) -> Result<Vec<Wave>> {
        self.rocgdb.refresh(debugger, waves).await
    }

    /// Nothing tells a lane with no work-item from an inactive one.
    async fn lanes(&self, debugger: &Debugger, wave: &Wave) -> Result<Vec<Lane>> {
        let size = debugger.read_number(wave.context(), "sizeof($exec)");
        let (mask, size) = tokio::try_join!(self.rocgdb.programs_mask(debugger, wave), size)?;
        let lane = |index: u32| {
            let state = if mask >> index & 1 == 1 { LaneState::Active } else { LaneState::Inactive };
            Lane { index, state, local_id: None, pc: None }
        };
        Ok((0..8 * size.min(8) as u32).map(lane).collect())
    }

    async fn dispatch(&self, _debugger: &Debugger, _wave: &Wave) -> Result<Option<Dispatch>> {
        Ok(None)
    }

    async fn device_name(&self, _debugger: &Debugger, _gpu: u64) -> Result<Option<String>> {
        Ok(None)
    }

    async fn registers(&self, debugger: &Debugger, wave: &Wave, _lanes: &[Lane]) -> Result<Vec<Register>> {
        registers::read(debugger, wave).await
    }
}

fn global(address: Address) -> Result<Address> {
    if address.space != Space::Global {
        fail!("{address} is not in global memory, so it needs ROCgdb");
    }
    Ok(address)
}

#[async_trait(?Send)]
impl Memory for Upstream {
    async fn read_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>> {
        debugger.read_bytes(context, &global(address)?.to_string(), length).await
    }

    async fn write_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        bytes: &[u8],
    ) -> Result<()> {
        debugger.write_bytes(context, global(address)?, |at| at.to_string(), bytes).await
    }

    async fn local_memory_size(&self, _debugger: &Debugger, _wave: &Wave) -> Result<Option<u64>> {
        Ok(None)
    }

    fn may_be_in_local_memory(&self, _declared: &Type) -> bool {
        false
    }

    async fn file_scope_names(&self, _debugger: &Debugger, _stack: &[Frame]) -> Vec<String> {
        Vec::new()
    }
}

#[async_trait(?Send)]
impl Values for Upstream {
    fn lane_expression(&self, expression: &Expr, lane: u32) -> Option<Expr> {
        expression.has_convenience().then(|| registers::narrow(expression, lane))
    }
}

impl Conditions for Upstream {
    fn knows_coordinates(&self) -> bool {
        false
    }

    fn wave_condition(&self, waves: &[Wave]) -> Option<String> {
        self.rocgdb.wave_condition(waves)
    }

    /// With no `$_wave_id`, a condition cannot spare host threads.
    fn step_guard(&self, wave: &Wave) -> Option<String> {
        self.wave_condition(std::slice::from_ref(wave))
    }
}

#[async_trait(?Send)]
impl RunControl for Upstream {
    fn solo(&self) -> Solo {
        self.rocgdb.solo()
    }

    async fn has_hidden_caller(&self, debugger: &Debugger, context: FrameContext, pc: u64) -> bool {
        self.rocgdb.has_hidden_caller(debugger, context, pc).await
    }

    async fn precision(&self, debugger: &Debugger) -> Precision {
        self.rocgdb.precision(debugger).await
    }

    fn watches_host_reads(&self) -> bool {
        self.rocgdb.watches_host_reads()
    }

    async fn hooked_kernel(&self, debugger: &Debugger, context: FrameContext) -> Option<String> {
        self.rocgdb.hooked_kernel(debugger, context).await
    }
}
