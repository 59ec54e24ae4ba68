//! `onAPIError` for a debugger that has a catchpoint for it, and no setting.

use super::{BreakpointId, Hit, Notification, StopHook, Target};
use crate::debugger::HostEvent;
use crate::model::{Fault, StopInfo, StopReason};
use crate::{Error, Result};
use async_trait::async_trait;

struct FailedCalls {
    breakpoint: BreakpointId,
    stops: bool,
}

impl Target {
    /// `action` is the launch key's value.
    pub(super) async fn catch_failed_calls(&self, action: &str) -> Result<()> {
        if action == "hide" || !self.debugger.gpu().is_ok_and(|gpu| gpu.catches_failed_calls()) {
            return Ok(());
        }
        match self.break_at_host_event(HostEvent::FailedCall).await {
            Ok(breakpoint) => {
                self.change_condition(breakpoint, Some(HostEvent::IS_REAL_FAILURE.into()));
                self.add_stop_hook(FailedCalls { breakpoint, stops: action == "stop" });
            }
            Err(Error::Refused(_)) if action != "stop" => {}
            Err(Error::Refused(_)) => self.say(format!(
                "`onAPIError` has no effect: this {} cannot stop at a failed call.",
                self.debugger.name()
            )),
            Err(cause) => return Err(cause),
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl StopHook for FailedCalls {
    async fn on_hit(&self, target: &Target, hit: &Hit<'_>) -> Result<Option<StopInfo>> {
        if !hit.host_events.contains(&self.breakpoint) {
            return Ok(None);
        }
        let call = target.debugger.failed_call_at(hit.raw, hit.stop.info.context()).await;
        if call.is_routine {
            return Ok(None);
        }
        if !self.stops {
            target.notify(Notification::FailedCall(call));
            return Ok(None);
        }
        let fault =
            Fault { name: call.summary, meaning: call.warning.trim().into(), is_finding: true, ..Fault::default() };
        Ok(Some(StopInfo { reason: StopReason::Fault(fault), ..hit.stop.info.clone() }))
    }
}
