//! The agent, its queue and the running dispatch.

use super::threads::QUEUE;
use super::{Focus, Session};
use crate::Result;
use crate::command::Command;
use crate::gpu::memory::{MAX_WAVES, PRIVATE_SIZE};
use crate::records::{Edit, fields};
use mi_parser::Fields;

impl Session {
    pub(super) fn gpu_info(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        let kind = command.operation.trim_end_matches("-info");
        let (list, found) = match kind {
            "agent" => ("agents", self.agent()),
            "queue" => ("queues", self.queue()),
            _ => ("dispatches", self.dispatch()),
        };
        let wanted = command.arguments()?.join(" ");
        let is_wanted = |handle: u32| {
            wanted.is_empty() || wanted.split(' ').any(|id| id.strip_prefix("1.").unwrap_or(id).parse() == Ok(handle))
        };
        let found = found.filter(|(handle, _)| is_wanted(*handle));
        let current = found.as_ref().filter(|_| wanted.is_empty() && self.focused_wave(focus).is_some());
        let current = current.map(|(handle, _)| *handle);
        let rows = found.map(|(handle, row)| fields().with("id", format!("1.{handle}")).followed_by(row));
        Ok(fields().with_rows(list, rows).with_some(&format!("current-{kind}-id"), current))
    }

    fn agent(&self) -> Option<(u32, Fields)> {
        let row = fields()
            .with("state", "A")
            .with("target-id", "AMDGPU Agent (GPUID 1)")
            .with("architecture", self.options.architecture())
            .with("name", "Stand-in GPU")
            .with("cores", 1)
            .with("threads", MAX_WAVES)
            .with("location", "0000:00:00.0");
        self.process_id.map(|_| (1, row))
    }

    fn queue(&self) -> Option<(u32, Fields)> {
        let row = fields()
            .with("target-id", format!("AMDGPU Queue {QUEUE} (QID 1)"))
            .with("type", "HSA")
            .with("read", self.gpu.launches as usize - self.gpu.queue.len())
            .with("write", self.gpu.launches)
            .with("size", 1 << 20)
            .with("addr", address(self.gpu.layout.wave_states));
        (self.gpu.launches > 0).then_some((2, row))
    }

    fn dispatch(&self) -> Option<(u32, Fields)> {
        let dispatch = self.gpu.queue.front().filter(|_| !self.options.unknown_coordinates)?;
        let items = [0, 1, 2].map(|axis| dispatch.grid[axis] * dispatch.block[axis]);
        let row = fields()
            .with("target-id", format!("AMDGPU Dispatch {QUEUE}:{} (PKID {})", dispatch.id, dispatch.id - 1))
            .with("grid", format!("[{}]", crate::expression::commas(items)))
            .with("workgroup", format!("[{}]", crate::expression::commas(dispatch.block)))
            .with("fence", "B|As|Rs")
            .with("address-spaces", format!("Shared({}), Private({PRIVATE_SIZE})", dispatch.lds_size))
            .with("kernel-desc", address(dispatch.kernel))
            .with("kernel-args", address(dispatch.arguments))
            .with("completion", address(0))
            .with("kernel-function", address(dispatch.kernel));
        Some((dispatch.id, row))
    }
}

pub fn address(address: u64) -> String {
    format!("{address:#018x}")
}
