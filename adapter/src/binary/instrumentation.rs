//! Which sanitizers a program was built with, and which runtimes it uses, from its ELF file.

use super::elf::{self, Sections};
use super::{Xnack, amd_bundle};
use crate::vendor::{Vendor, amd, ascend};
use memchr::memmem;
use std::path::Path;

/// A larger section is not worth the launch's time.
const MAX_SECTION_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Address,
    Leak,
    Memory,
    Thread,
    Undefined,
}

impl Check {
    const ALL: [Self; 5] = [Self::Address, Self::Leak, Self::Memory, Self::Thread, Self::Undefined];

    /// As in `libasan` and `ASAN_OPTIONS`.
    pub fn short_name(self) -> &'static str {
        match self {
            Self::Address => "asan",
            Self::Leak => "lsan",
            Self::Memory => "msan",
            Self::Thread => "tsan",
            Self::Undefined => "ubsan",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Address => "AddressSanitizer",
            Self::Leak => "LeakSanitizer",
            Self::Memory => "MemorySanitizer",
            Self::Thread => "ThreadSanitizer",
            Self::Undefined => "UndefinedBehaviorSanitizer",
        }
    }

    pub fn options_variable(self) -> String {
        format!("{}_OPTIONS", self.short_name().to_uppercase())
    }

    fn is_among(self, names: &[u8]) -> bool {
        let short = self.short_name();
        let entry = if self == Self::Undefined { "__ubsan_handle_".to_owned() } else { format!("__{short}_init\0") };
        [entry, format!("lib{short}.so"), format!("libclang_rt.{short}")].iter().any(|name| has(names, name))
    }
}

#[derive(Debug, Default)]
pub struct Instrumentation {
    /// ROCm's device ASan reports through the host's, so it is among these.
    pub host: Vec<Check>,
    pub intel_device: Option<Check>,
    vendors: Vec<Vendor>,
    /// The program has AMD device code, and none of it is for `xnack+`, so that code is not checked.
    pub lacks_xnack: bool,
    pub uses_openmp_offload: bool,
    pub uses_mpi: bool,
    pub uses_ascend: bool,
}

impl Instrumentation {
    /// `preloaded` is `LD_PRELOAD`, by which an interpreter gets a sanitizer.
    pub fn read(program: &Path, preloaded: &str) -> Option<Self> {
        let data = &elf::open(program).ok()?;
        let table = Sections::parse(data).ok()?;
        let sections = |is_wanted: fn(&str) -> bool| table.contents(is_wanted, MAX_SECTION_BYTES);
        let mut names = sections(|name| matches!(name, ".dynstr" | ".strtab"));
        names.push(preloaded.as_bytes());
        let links = |wanted: &[&str]| wanted.iter().any(|name| names.iter().any(|table| has(table, name)));
        let host: Vec<_> =
            Check::ALL.into_iter().filter(|check| names.iter().any(|table| check.is_among(table))).collect();

        let uses_openmp_offload = links(&["libomptarget.so"]);
        let may_offload = uses_openmp_offload || links(&["libsycl.so"]);
        let images = match may_offload {
            true => sections(|name| {
                name.starts_with("__CLANG_OFFLOAD_BUNDLE__") || matches!(name, ".llvm.offloading" | ".rodata")
            }),
            false => Vec::new(),
        };
        let holds = |mark: &str| images.iter().any(|image| has(image, mark));
        let marks = [
            (Check::Address, "__AsanKernelMetadata"),
            (Check::Memory, "__MsanKernelMetadata"),
            (Check::Thread, "__TsanKernelMetadata"),
        ];
        let intel_device = marks.into_iter().find(|(_, mark)| holds(mark)).map(|(check, _)| check);

        let has_asan = host.contains(&Check::Address);
        let bundles = if has_asan { sections(|name| name == amd::FAT_BINARY_SECTION) } else { Vec::new() };
        let amd_code: Vec<_> = bundles.iter().flat_map(|bundle| amd_bundle::images(bundle)).collect();
        let has_code = |vendor| match vendor {
            Vendor::Amd => !bundles.is_empty() || holds("amdgcn-amd-amdhsa"),
            Vendor::Intel => intel_device.is_some() || holds("spir64"),
            Vendor::Nvidia => false,
        };
        Some(Self {
            host,
            intel_device,
            vendors: Vendor::ALL.into_iter().filter(|it| has_code(*it) || links(it.facts().libraries)).collect(),
            lacks_xnack: Xnack::of(&amd_code).is_absent(),
            uses_openmp_offload,
            uses_mpi: links(&["libmpi.so", "libmpich", "libmpi_", "libmpifort.so", "libfabric.so"]),
            uses_ascend: links(&[ascend::LIBRARY]),
        })
    }

    /// Whether the program names a vendor's runtime, or has offloaded code for it.
    pub fn uses(&self, vendor: Vendor) -> bool {
        self.vendors.contains(&vendor)
    }

    pub fn has_rocm_asan(&self) -> bool {
        self.uses(Vendor::Amd) && self.host.contains(&Check::Address)
    }

    /// Empty for an ordinary program.
    pub fn names(&self) -> Vec<String> {
        let device = self.intel_device.map(|check| format!("Intel's device {}", check.name()));
        self.host.iter().map(|check| check.name().to_owned()).chain(device).collect()
    }
}

fn has(bytes: &[u8], text: &str) -> bool {
    memmem::find(bytes, text.as_bytes()).is_some()
}
