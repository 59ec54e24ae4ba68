//! Moving one wave alone, and stopping at kernels' launches.

use super::RocGdb;
use crate::debugger::Debugger;
use crate::debugger::dialect::gpu::{RunControl, Solo};
use crate::model::FrameContext;
use async_trait::async_trait;

const MAX_SYMBOL_LENGTH: usize = 8192;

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
