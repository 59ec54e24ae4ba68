//! `stopAtEntry`.

use super::{BreakpointId, Hit, StopHook, Target};
use crate::Result;
use crate::debugger::HostEvent;
use crate::model::{StopInfo, StopReason};
use async_trait::async_trait;

struct Entry {
    breakpoint: BreakpointId,
}

impl Target {
    pub(super) async fn stop_at_entry(&self) -> Result<()> {
        let main = self.debugger.main_function().await;
        self.add_stop_hook(Entry { breakpoint: self.break_at_host_event(HostEvent::Call(main)).await? });
        Ok(())
    }
}

#[async_trait(?Send)]
impl StopHook for Entry {
    async fn on_hit(&self, target: &Target, hit: &Hit<'_>) -> Result<Option<StopInfo>> {
        if !hit.host_events.contains(&self.breakpoint) {
            return Ok(None);
        }
        target.remove_breakpoint(self.breakpoint);
        Ok((!hit.is_users).then(|| StopInfo { reason: StopReason::Entry, ..hit.stop.info.clone() }))
    }
}
