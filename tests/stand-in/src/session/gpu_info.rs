//! The agent, its queues and their dispatches.

use super::{Focus, Session};
use crate::Result;
use crate::command::Command;
use crate::expression::commas;
use crate::gpu::Dispatch;
use crate::gpu::memory::{PRIVATE_SIZE, USUAL_WAVE_SLOTS};
use crate::records::{Edit, fields};
use mi_parser::Fields;

/// The handle of the only GPU.
pub const AGENT: u32 = 1;

impl Session {
    pub(super) fn gpu_info(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        let kind = command.operation.trim_end_matches("-info");
        let own = self.focused_wave(focus).map(|wave| self.gpu.dispatch(self.wave(wave)));
        let dispatches = self.gpu.dispatches.values().filter(|_| !self.options.unknown_coordinates);
        let (list, current, found): (_, _, Vec<_>) = match kind {
            "agent" => ("agents", own.map(|_| AGENT), self.process_id.iter().map(|_| (AGENT, self.agent())).collect()),
            "queue" => {
                ("queues", own.map(|own| own.queue), self.gpu.queues.keys().map(|&id| (id, self.queue(id))).collect())
            }
            _ => {
                ("dispatches", own.map(|own| own.id), dispatches.map(|one| (one.id, describe_dispatch(one))).collect())
            }
        };
        let wanted = command.arguments()?.join(" ");
        let is_wanted = |handle: u32| {
            wanted.is_empty() || wanted.split(' ').any(|id| id.strip_prefix("1.").unwrap_or(id).parse() == Ok(handle))
        };
        let current = current.filter(|_| wanted.is_empty() && !found.is_empty());
        let found = found.into_iter().filter(|(handle, _)| is_wanted(*handle));
        let rows = found.map(|(handle, row)| fields().with("id", format!("1.{handle}")).followed_by(row));
        Ok(fields().with_rows(list, rows).with_some(&format!("current-{kind}-id"), current))
    }

    fn agent(&self) -> Fields {
        fields()
            .with("state", "A")
            .with("target-id", "AMDGPU Agent (GPUID 1)")
            .with("architecture", self.options.architecture())
            .with("name", "Stand-in GPU")
            .with("cores", 1)
            .with("threads", USUAL_WAVE_SLOTS)
            .with("location", "0000:00:00.0")
    }

    fn queue(&self, handle: u32) -> Fields {
        let written = self.gpu.queues[&handle] as usize;
        let unfinished = self.gpu.dispatches.values().filter(|dispatch| dispatch.queue == handle).count();
        fields()
            .with("target-id", format!("AMDGPU Queue {AGENT}:{handle} (QID {})", handle - 1))
            .with("type", "HSA")
            .with("read", written - unfinished)
            .with("write", written)
            .with("size", 1 << 20)
            .with("addr", address(self.gpu.layout.wave_states))
    }
}

fn describe_dispatch(dispatch: &Dispatch) -> Fields {
    let Dispatch { id, queue, .. } = dispatch;
    let items = [0, 1, 2].map(|axis| dispatch.grid[axis] * dispatch.block[axis]);
    fields()
        .with("target-id", format!("AMDGPU Dispatch {AGENT}:{queue}:{id} (PKID {})", id - 1))
        .with("grid", format!("[{}]", commas(items)))
        .with("workgroup", format!("[{}]", commas(dispatch.block)))
        .with("fence", "B|As|Rs")
        .with("address-spaces", format!("Shared({}), Private({PRIVATE_SIZE})", dispatch.lds_size))
        .with("kernel-desc", address(dispatch.kernel))
        .with("kernel-args", address(dispatch.arguments))
        .with("completion", address(0))
        .with("kernel-function", address(dispatch.kernel))
}

pub fn address(address: u64) -> String {
    format!("{address:#018x}")
}
