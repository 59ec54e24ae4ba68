//! `breakOnLaunch` for a debugger that has no such setting.

use super::Target;
use crate::Result;
use crate::debugger::BreakpointSpec;
use crate::debugger::dialect::Options;
use crate::model::FrameContext;
use std::collections::HashSet;

#[derive(Default)]
pub struct KernelEntries {
    /// The breakpoint on the runtime's function that names each kernel.
    pub hook: Option<u32>,
    kernels: HashSet<String>,
}

impl Target {
    pub async fn configure(&self, options: &Options) -> Result<()> {
        self.debugger.configure(options).await?;
        if let Some(hook) =
            self.debugger.gpu().ok().and_then(|gpu| gpu.kernel_hook()).filter(|_| options.break_on_launch)
        {
            let (binding, _) = self.debugger.insert_breakpoint(&BreakpointSpec::Function(hook.into()), None).await?;
            self.kernel_entries.borrow_mut().hook = Some(binding.number);
        }
        Ok(())
    }

    pub(super) fn is_kernel_hook(&self, number: Option<u32>) -> bool {
        number.is_some() && number == self.kernel_entries.borrow().hook
    }

    pub(super) async fn break_on_hooked_kernel(&self, context: FrameContext) -> Result<()> {
        let kernel = self.debugger.gpu()?.hooked_kernel(&self.debugger, context).await;
        if let Some(kernel) = kernel.filter(|kernel| self.kernel_entries.borrow_mut().kernels.insert(kernel.clone())) {
            self.debugger.insert_breakpoint(&BreakpointSpec::Function(kernel), None).await?;
        }
        Ok(())
    }
}
