//! `breakOnLaunch` for a debugger that has no such setting.

use super::{BreakpointId, Hit, StopHook, Target};
use crate::Result;
use crate::debugger::dialect::Options;
use crate::debugger::{BreakpointSpec, HostEvent};
use crate::model::StopInfo;
use async_trait::async_trait;
use std::cell::RefCell;
use std::collections::HashSet;

/// Gives each kernel a breakpoint when the runtime creates it.
struct KernelEntries {
    /// The breakpoint on the runtime's function that names each kernel.
    breakpoint: BreakpointId,
    kernels: RefCell<HashSet<String>>,
}

impl Target {
    pub async fn configure(&self, options: &Options) -> Result<()> {
        self.debugger.configure(options).await?;
        if let Some(function) =
            self.debugger.gpu().ok().and_then(|gpu| gpu.capabilities().kernel_hook).filter(|_| options.break_on_launch)
        {
            let breakpoint = self.break_at_host_event(HostEvent::CallInAnyScope(function)).await?;
            self.add_stop_hook(KernelEntries { breakpoint, kernels: RefCell::default() });
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl StopHook for KernelEntries {
    async fn on_hit(&self, target: &Target, hit: &Hit<'_>) -> Result<Option<StopInfo>> {
        if hit.host_events.contains(&self.breakpoint)
            && let Some(kernel) = target.debugger.gpu()?.hooked_kernel(&target.debugger, hit.stop.info.context()).await
            && self.kernels.borrow_mut().insert(kernel.clone())
        {
            target.debugger.insert_breakpoint(&BreakpointSpec::Function(kernel), None).await?;
        }
        Ok(None)
    }
}
