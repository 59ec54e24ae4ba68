//! Listing waves, their lanes and their registers.

use crate::Result;
use crate::debugger::Debugger;
use crate::mi::Reply;
use crate::model::{Dispatch, FrameContext, Lane, Register, StopInfo, StopReason, Wave};
use async_trait::async_trait;
use mi_parser::Fields;

#[async_trait(?Send)]
pub trait Waves {
    /// The stop in `record`, if it is a wave's. `reason` is what any gdb would mean by it.
    async fn stop_info(&self, debugger: &Debugger, record: &Fields, reason: StopReason) -> Result<Option<StopInfo>>;

    /// The wave and lane in focus after a user's command, if that can have changed.
    async fn focus_after(
        &self,
        debugger: &Debugger,
        before: FrameContext,
        reply: &Reply,
    ) -> Result<Option<(Wave, u32)>>;

    /// Every resident wave. `threads` is the reply to `-thread-info`.
    async fn waves(&self, debugger: &Debugger, threads: &Fields) -> Result<Vec<Wave>>;

    /// Those of `waves` that still live, where they are now. Its cost must not depend on other waves.
    async fn refresh(&self, debugger: &Debugger, waves: &[Wave]) -> Result<Vec<Wave>>;

    /// The lanes that have a work-item, in order.
    async fn lanes(&self, debugger: &Debugger, wave: &Wave) -> Result<Vec<Lane>>;

    async fn dispatch(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<Dispatch>>;

    async fn device_name(&self, debugger: &Debugger, gpu: u64) -> Result<Option<String>>;

    async fn registers(&self, debugger: &Debugger, wave: &Wave, lanes: &[Lane]) -> Result<Vec<Register>>;

    /// For a debugger that can miss a wave's fault: every library that the program has loaded, even if it has ended.
    fn loaded_libraries(&self) -> Vec<String> {
        Vec::new()
    }
}
