//! `breakOnLaunch` for a debugger that has no such setting.

use super::{BreakpointId, Hit, StopHook, Target};
use crate::Result;
use crate::debugger::dialect::Options;
use crate::debugger::{BreakpointSpec, HostCall, HostEvent};
use crate::model::StopInfo;
use async_trait::async_trait;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};

/// A code object with more kernels than this that have no source is a library's. One can have thousands.
const MAX_WITHOUT_SOURCE: usize = 32;

/// Gives each kernel a breakpoint when the runtime creates it.
struct KernelEntries {
    /// The breakpoint on the runtime's function that names each kernel.
    breakpoint: BreakpointId,
    kernels: RefCell<HashSet<String>>,
    /// The debugger's breakpoints on kernels with no source, by the runtime's handle of their code object.
    without_source: RefCell<BTreeMap<u64, Vec<u32>>>,
}

impl Target {
    pub async fn configure(&self, options: &Options) -> Result<()> {
        self.debugger.configure(options).await?;
        if let Some(function) =
            self.debugger.gpu().ok().and_then(|gpu| gpu.capabilities().kernel_hook).filter(|_| options.break_on_launch)
        {
            let breakpoint = self.break_at_host_event(HostEvent::CallInAnyScope(function)).await?;
            self.add_stop_hook(KernelEntries {
                breakpoint,
                kernels: RefCell::default(),
                without_source: RefCell::default(),
            });
        }
        if let Some(action) = &options.on_api_error {
            self.catch_failed_calls(action).await?;
        }
        Ok(())
    }
}

impl KernelEntries {
    /// Passes over the rest of a code object once it has proved to be a library's. The hook's first argument names it.
    fn count_without_source(&self, target: &Target, call: &HostCall, number: u32) {
        let mut all = self.without_source.borrow_mut();
        let numbers = all.entry(call.arguments[0]).or_default();
        numbers.push(number);
        if numbers.len() <= MAX_WITHOUT_SOURCE {
            return;
        }
        numbers.iter().for_each(|number| target.debugger.delete_breakpoint(*number));
        let libraries = all.iter().filter(|(_, numbers)| numbers.len() > MAX_WITHOUT_SOURCE);
        let terms: Vec<_> = libraries.map(|(handle, _)| call.argument_differs(0, *handle)).collect();
        if terms.len() == 1 {
            target.say(format!(
                "`breakOnLaunch` skips code objects with more than {MAX_WITHOUT_SOURCE} kernels that have no debug \
                 information. Set a function breakpoint to stop in one of those."
            ));
        }
        target.change_condition(self.breakpoint, Some(terms.join(" && ")));
    }
}

#[async_trait(?Send)]
impl StopHook for KernelEntries {
    async fn on_hit(&self, target: &Target, hit: &Hit<'_>) -> Result<Option<StopInfo>> {
        if hit.host_events.contains(&self.breakpoint)
            && let Some(kernel) = target.debugger.gpu()?.hooked_kernel(&target.debugger, hit.stop.info.context()).await
            && self.kernels.borrow_mut().insert(kernel.clone())
        {
            let (binding, _) = target.debugger.insert_breakpoint(&BreakpointSpec::Function(kernel), None).await?;
            if !binding.sites.iter().any(|site| site.location.has_source()) {
                self.count_without_source(
                    target,
                    &target.debugger.call_at(hit.stop.info.context()).await?,
                    binding.number,
                );
            }
        }
        Ok(None)
    }
}
