//! Moving waves, and stopping at kernels' launches.

use super::{RocGdb, fault};
use crate::debugger::Debugger;
use crate::debugger::dialect::gpu::{Precision, RunControl, Solo};
use crate::mi::Command;
use crate::model::FrameContext;
use async_trait::async_trait;

const MAX_SYMBOL_LENGTH: usize = 8192;

#[async_trait(?Send)]
impl RunControl for RocGdb {
    fn solo(&self) -> Solo {
        Solo::by_locking()
    }

    fn lane_following(&self, is_on: bool) -> Option<Command> {
        Some(Command::console(&format!("maint set lane-divergence-support {}", if is_on { "on" } else { "off" })))
    }

    /// A kernel ends its wave, and any other function jumps back.
    async fn has_hidden_caller(&self, debugger: &Debugger, context: FrameContext, pc: u64) -> bool {
        let code = debugger.function_at(context, pc).await.unwrap_or_default();
        let has = |name| code.iter().any(|(_, text)| text.starts_with(name));
        (has("s_setpc") || has("s_set_pc")) && !has("s_endpgm")
    }

    async fn precision(&self, debugger: &Debugger) -> Precision {
        fault::precision(debugger).await
    }

    fn watches_host_reads(&self) -> bool {
        false
    }

    fn catches_failed_calls(&self) -> bool {
        true
    }

    async fn hooked_kernel(&self, debugger: &Debugger, context: FrameContext) -> Option<String> {
        // The second argument, on x86-64. A release build of the runtime has no names for its arguments.
        let name = debugger.read_bytes(context, "$rsi", MAX_SYMBOL_LENGTH).await.ok()?;
        let name = std::ffi::CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?;
        name.strip_suffix(".kd").filter(|name| !name.starts_with("__amd_rocclr_")).map(str::to_owned)
    }
}
