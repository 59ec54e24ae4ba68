//! AMD's ROCgdb. A wave is a gdb thread, and its lanes share one stack.

mod bulk;
mod conditions;
mod dump;
mod exec_mask;
mod fault;
mod local_memory;
mod machine_code;
mod memory;
mod registers;
mod run_control;
mod screen;
mod target_id;
pub(super) mod upstream;
mod waves;

use super::{Capabilities, Dialect, DumpedFault, FrameSelection, Gpu, Kind, MachineCode, Options, Probe};
use crate::Result;
use crate::mi::Command;
use crate::model::FrameContext;
use crate::vendor::Vendor;
use mi_parser::Fields;
use std::cell::Cell;

pub(super) const KIND: Kind = Kind { probe: Probe::MiCommand("lane-info"), create: || Box::<RocGdb>::default() };

const CAPABILITIES: Capabilities = Capabilities {
    misplaces_local_variables: true,
    // `catch load` does not see code objects, but the runtime looks up every kernel's descriptor.
    kernel_hook: Some("hsa_executable_get_symbol_by_name"),
    ..Capabilities::USUAL
};

/// Barriers, atomics and even `threadIdx` are calls into these, which Step Into is to pass over. HIPRTC has the last.
const HIP_HEADERS: [&str; 3] = ["*/hip/amd_detail/*", "*/__clang_hip_*", "*/hiprtc_runtime.h"];

#[derive(Default)]
struct RocGdb {
    /// Whether `threadIdx` and its kin are built in, as from ROCm 7.11. Only a stopped wave can tell.
    has_builtins: Cell<Option<bool>>,
    /// Whether the conditions of [`screen`] have proved right in a wave.
    can_screen: Cell<Option<bool>>,
    saved_masks: exec_mask::SavedMasks,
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
        let skips = HIP_HEADERS.map(|files| Command::console(&format!("skip -gfile {files}")));
        options
            .precise_memory
            .then(|| Command::new("-gdb-set amdgpu precise-memory on"))
            .into_iter()
            .chain(skips)
            .collect()
    }

    fn dumped_faults(&self, printed: &str) -> Vec<DumpedFault> {
        dump::faults(printed)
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

    fn machine_code(&self) -> Option<&dyn MachineCode> {
        Some(self)
    }
}
