//! Who printed a finding.
//!
//! [`Tool`] and [`Finding`] are exhaustive in released code, so neither can grow. A crash that no sanitizer printed has
//! its vendor's `Tool`, which decides its words, and is told apart by the label of its first stack.

use super::{Finding, Role, Tool};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reporter {
    /// The finding's own [`Finding::tool`].
    Tool(Tool),
    /// CUDA's runtime, driver or debugger.
    CudaRuntime,
    /// Level Zero or SYCL.
    IntelRuntime,
    AscendRuntime,
    /// A GPU's driver, in `dmesg`.
    KernelLog,
}

const LABELS: [(Reporter, &str); 4] = [
    (Reporter::CudaRuntime, "fault reported by CUDA"),
    (Reporter::IntelRuntime, "fault reported by Intel's runtime"),
    (Reporter::AscendRuntime, "fault reported by Ascend's runtime"),
    (Reporter::KernelLog, "fault in the kernel's log"),
];

impl Reporter {
    /// The `tool` of JSON and SARIF.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tool(tool) => tool.name(),
            Self::CudaRuntime => "cuda-runtime",
            Self::IntelRuntime => "intel-runtime",
            Self::AscendRuntime => "ascend-runtime",
            Self::KernelLog => "kernel-log",
        }
    }
}

impl Finding {
    pub fn reporter(&self) -> Reporter {
        let label = self.stacks.first().map_or("", |stack| stack.label.as_str());
        LABELS.iter().find(|(_, known)| *known == label).map_or(Reporter::Tool(self.tool), |&(reporter, _)| reporter)
    }

    /// An error as the host saw it, from the runtime of `vendor`, which is named by its tool.
    pub(crate) fn of_runtime(vendor: Tool, kind: impl Into<String>, message: &str) -> Self {
        let reporter = match vendor {
            Tool::ComputeSanitizer => Reporter::CudaRuntime,
            Tool::IntelDeviceSanitizer => Reporter::IntelRuntime,
            Tool::MsSanitizer => Reporter::AscendRuntime,
            Tool::RocmAsan | Tool::RocmRuntime | Tool::HostSanitizer => Reporter::Tool(vendor),
        };
        Self::new(vendor, kind, message).reported_by(reporter)
    }

    /// A kernel's fault, from the runtime of `vendor`.
    pub(crate) fn of_kernel(vendor: Tool, kind: impl Into<String>, message: &str) -> Self {
        let mut finding = Self::of_runtime(vendor, kind, message);
        finding.mark_on_device();
        finding
    }

    pub(crate) fn of_kernel_log(vendor: Tool, kind: impl Into<String>, message: &str) -> Self {
        Self::of_kernel(vendor, kind, message).reported_by(Reporter::KernelLog)
    }

    /// Whether this is only an error that a call returned to the program.
    pub(crate) fn is_host_error(&self) -> bool {
        let is_a_runtimes = self.tool == Tool::RocmRuntime || self.reporter() != Reporter::Tool(self.tool);
        is_a_runtimes && !self.is_on_device()
    }

    fn reported_by(mut self, reporter: Reporter) -> Self {
        if let Some((_, label)) = LABELS.iter().find(|(known, _)| *known == reporter) {
            self.relabel_fault(Role::Access, label);
        }
        self
    }
}
