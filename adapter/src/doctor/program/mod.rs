//! How a program was built. It is only read.

mod host;

use super::machine::{Machine, variable};
use super::{Check, Vendor};
use crate::binary::{Detail, Executable, Image, Instrumentation, Xnack, images_in, vendor_of_gpu};
use crate::launch::Program;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct Subject {
    /// The interpreter, for a script.
    path: PathBuf,
    pub vendor: Option<Vendor>,
    executable: Executable,
    instrumentation: Instrumentation,
}

impl Subject {
    pub fn read(named: &Path) -> Result<Self, Check> {
        const REMEDY: &str = "Name an executable or a library for 64-bit Linux, or a script with a #! line.";
        let program = Program::locate(named, &std::env::current_dir().unwrap_or_default(), None);
        let program = program.map_err(|why| Check::fail("program", why, REMEDY))?;
        let unreadable = |cause| Check::fail("program", format!("{} {cause}", program.path.display()), REMEDY);
        let executable = Executable::read(&program.path).map_err(unreadable)?;
        let instrumentation = Instrumentation::read(&program.path, &variable("LD_PRELOAD").unwrap_or_default());
        Ok(Self {
            vendor: program.vendor(),
            path: program.path,
            executable,
            instrumentation: instrumentation.unwrap_or_default(),
        })
    }

    pub fn has_rocm_asan(&self) -> bool {
        self.instrumentation.has_rocm_asan()
    }

    pub fn cannot_start(&self) -> Option<Check> {
        host::cannot_start(&self.executable, &self.path)
    }

    /// `gpus` are this machine's, such as `gfx942` and `sm_90`.
    pub fn checks(&self, machine: &Machine, gpus: &[String]) -> Vec<Check> {
        let images = images_in(&self.path);
        let mut checks = vec![self.cannot_start().unwrap_or_else(|| host::describe(&self.executable, &self.path))];
        checks.extend(host::missing_libraries(&self.executable, machine, &self.path));
        checks.push(self.device_code(&images, gpus));
        checks.extend((!images.is_empty()).then(|| debug_information(&images)));
        checks.push(match self.instrumentation.names() {
            names if names.is_empty() => Check::skip("sanitizer", "the program was built with none"),
            names => Check::ok("sanitizer", names.join(", ")),
        });
        checks.extend(self.xnack(&images));
        checks
    }

    fn device_code(&self, images: &[Image], gpus: &[String]) -> Check {
        const NAME: &str = "device code";
        if images.is_empty() {
            let is_loaded_later =
                self.vendor.is_some() || self.instrumentation.uses(Vendor::Intel) || self.instrumentation.uses_ascend;
            let detail = if is_loaded_later {
                "none found in this file; its libraries may hold it, or compile it"
            } else {
                "none"
            };
            return Check::skip(NAME, detail);
        }
        let is_comparable = |gpu: &&String| images.iter().any(|image| image.vendor == Some(vendor_of_gpu(gpu)));
        let mut gpus = gpus.iter().filter(is_comparable);
        match gpus.clone().next() {
            Some(gpu) if !gpus.any(|gpu| images.iter().any(|image| image.may_run_on(gpu))) => {
                let flag = if vendor_of_gpu(gpu) == Vendor::Amd { "--offload-arch" } else { "-arch" };
                // HSA_OVERRIDE_GFX_VERSION makes an AMD GPU pass for another.
                let is_certain = variable("HSA_OVERRIDE_GFX_VERSION").is_none();
                let detail = format!("{}; none of it is for this machine's {gpu}", targets(images.iter()));
                Check::fault(is_certain, NAME, detail, format!("Rebuild with `{flag}={gpu}`."))
            }
            _ => Check::ok(NAME, targets(images.iter())),
        }
    }

    fn xnack(&self, images: &[Image]) -> Option<Check> {
        const NAME: &str = "xnack+";
        let Xnack { with, lacking } = Xnack::of(images);
        Some(match (lacking.first(), self.has_rocm_asan()) {
            (None, _) if with.is_empty() => return None,
            (Some(image), true) => Check::fault(
                with.is_empty(),
                NAME,
                format!("not in {}, so ASan does not check those kernels", targets(lacking.iter().copied())),
                format!("Rebuild with `--offload-arch={}:xnack+`.", image.processor()),
            ),
            (Some(_), false) if with.is_empty() => Check::skip(NAME, "absent; only device ASan needs it"),
            _ => Check::ok(NAME, format!("in {}", targets(with.into_iter()))),
        })
    }
}

fn targets<'a>(images: impl Iterator<Item = &'a Image>) -> String {
    images.map(|image| image.target.as_str()).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", ")
}

fn debug_information(images: &[Image]) -> Check {
    const NAME: &str = "device debug info";
    let count = |detail| images.iter().filter(|image| image.detail == Some(detail)).count();
    let (full, lines, none) = (count(Detail::Variables), count(Detail::Lines), count(Detail::Nothing));
    let vendor = images.iter().find_map(|image| image.vendor).unwrap_or(Vendor::Intel);
    let caveat = if vendor == Vendor::Nvidia { " nvcc's `-g` alone is for host code." } else { "" };
    let remedy = format!("Rebuild with `{}`.{caveat}", vendor.facts().debug_flags);
    match (full, lines, none) {
        (0, 0, 0) => Check::skip(NAME, "this device code cannot be read"),
        (_, 0, 0) => Check::ok(NAME, "lines and variables"),
        (0, 0, _) => Check::fail(NAME, "none: kernels have neither source lines nor variables", remedy),
        (0, _, 0) => Check::warn(NAME, "lines, but no variables", remedy),
        _ => {
            let detail = format!(
                "of {} code objects, {full} have variables, {lines} only lines, and {none} neither",
                full + lines + none
            );
            Check::warn(NAME, detail, remedy)
        }
    }
}
