//! AMD's GPUs, driver and ROCm.

mod asan;
mod profiler;

use super::check::counted;
use super::devices;
use super::distribution::Distribution;
use super::machine::{Machine, ask, distinct, field, major_minor, read, variable};
use super::{Check, Vendor};
use crate::vendor::amd::{ASAN_FOLDER, ASAN_ROOT_VARIABLE};
use std::path::{Path, PathBuf};

/// The first release whose packages are named `amdrocm-…`.
const RENAMING_RELEASE: (u32, u32) = (7, 9);
/// GPUs that ROCm can compute on, and that its debugger's library does not know. Most are parts of processors.
const UNDEBUGGABLE: [&str; 7] = ["gfx803", "gfx90c", "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx1103"];

struct Installation {
    folder: PathBuf,
    version: Option<String>,
    /// All of it is instrumented.
    is_asan: bool,
}

impl Installation {
    fn release(&self) -> Option<(u32, u32)> {
        major_minor(self.version.as_ref()?)
    }

    fn describe(&self) -> String {
        let version = self.version.as_deref().unwrap_or("unknown version");
        let asan = match () {
            () if self.is_asan => ", ASan",
            () if self.folder.join("lib/asan").is_dir() => ", with ASan libraries",
            () => "",
        };
        format!("{} ({version}{asan})", self.folder.display())
    }
}

fn installations(machine: &Machine) -> Vec<Installation> {
    let named_asan = variable(ASAN_ROOT_VARIABLE).map(PathBuf::from);
    let prefix_of = |tool| Some(which::which(tool).ok()?.canonicalize().ok()?.ancestors().nth(2)?.to_owned());
    let on_path = ["hipcc", "rocminfo"].into_iter().filter_map(prefix_of);
    let folders = distinct(named_asan.clone().into_iter().chain(machine.installations(Vendor::Amd)).chain(on_path));
    let installation = |folder: PathBuf| {
        let name = folder.canonicalize().ok()?.file_name()?.to_string_lossy().into_owned();
        let from_name = name.rsplit_once('-').map(|(_, end)| end.to_owned()).filter(|end| major_minor(end).is_some());
        let is_asan = name.starts_with(ASAN_FOLDER) || named_asan.as_ref() == Some(&folder);
        let version = read(&folder.join(".info/version")).or(from_name);
        ["bin", "lib"].iter().any(|part| folder.join(part).is_dir()).then_some(Installation {
            folder,
            version,
            is_asan,
        })
    };
    folders.into_iter().filter_map(installation).collect()
}

/// Each GPU's target, such as `gfx942`.
pub fn gpus(machine: &Machine) -> Vec<String> {
    let target = |node: PathBuf| {
        let version: u32 = field(&read(&node.join("properties"))?, "gfx_target_version")?.parse().ok()?;
        (version > 0).then(|| format!("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100))
    };
    machine.matching("/sys/class/kfd/kfd/topology/nodes/*").into_iter().rev().filter_map(target).collect()
}

/// `needs_asan`: the program that is checked was built with device ASan.
pub async fn checks(machine: &Machine, needs_asan: bool) -> Vec<Check> {
    let (gpus, installations) = (gpus(machine), installations(machine));
    if gpus.is_empty() && installations.is_empty() && !machine.has_driver(Vendor::Amd) {
        let has_card = !machine.pci_devices(Vendor::Amd).is_empty();
        let detail = if has_card { "no ROCm, and the AMD GPU has no compute driver" } else { "no GPU and no ROCm" };
        return [Check::skip("AMD", detail)].into_iter().chain(profiler::injected()).collect();
    }
    let mut checks = vec![gpu(machine, &gpus)];
    // A container or a job that was given no AMD GPU still sees the host's in /sys.
    let is_wanted = !installations.is_empty() || machine.has_driver(Vendor::Amd);
    checks.extend((!gpus.is_empty() && is_wanted).then(|| devices::check(machine, &Vendor::Amd.facts().nodes)));
    checks.push(rocm(machine, &installations, !gpus.is_empty()).await);
    if !installations.is_empty() {
        checks.push(compiler(machine));
        checks.extend(asan::checks(machine, &gpus, &installations, needs_asan));
        checks.push(profiler::installed(&installations));
    }
    checks.extend(profiler::injected());
    checks
}

fn gpu(machine: &Machine, gpus: &[String]) -> Check {
    const NAME: &str = "AMD GPU";
    if !gpus.is_empty() {
        let driver = machine
            .read("/sys/module/amdgpu/version")
            .map_or("Linux's own driver".into(), |version| format!("driver {version}"));
        let detail = format!("{}; {driver}", counted(gpus.to_vec()));
        let unknown: Vec<_> = gpus.iter().filter(|gpu| UNDEBUGGABLE.contains(&gpu.as_str())).cloned().collect();
        if unknown.is_empty() {
            return Check::ok(NAME, detail);
        }
        let has_no_other = unknown.len() == gpus.len();
        let remedy = match has_no_other {
            true => "Debug kernels on another GPU. Host code, dumps and `report` work here.",
            false => "Keep the program off it with ROCR_VISIBLE_DEVICES.",
        };
        // Many processors have such a GPU beside another vendor's.
        let is_needed = has_no_other && machine.vendor() == Some(Vendor::Amd);
        return Check::fault(is_needed, NAME, format!("{detail}\nROCgdb cannot debug {}", counted(unknown)), remedy);
    }
    if machine.pci_devices(Vendor::Amd).is_empty() {
        return Check::skip(NAME, "none here; dumps and remote sessions need none");
    }
    let install = Distribution::of(machine).install_from(Vendor::Amd, "amdgpu-dkms", Some("linux-firmware"));
    Check::fail(
        NAME,
        "there is one, but no driver offers it for compute",
        format!("{install} Then run `sudo modprobe amdgpu`."),
    )
}

async fn rocm(machine: &Machine, installations: &[Installation], has_gpu: bool) -> Check {
    const NAME: &str = "ROCm";
    if installations.is_empty() {
        return Check::warn(NAME, "not found on PATH, in ROCM_PATH or under /opt", install_compiler(machine));
    }
    let list = installations.iter().map(Installation::describe).collect::<Vec<_>>().join("\n");
    for name in ["ROCM_PATH", ASAN_ROOT_VARIABLE] {
        if let Some(folder) = variable(name).filter(|folder| !Path::new(folder).is_dir()) {
            return Check::warn(
                NAME,
                format!("{list}\n{name} is {folder}, which is not a folder"),
                format!("Correct or unset {name}."),
            );
        }
    }
    let ordinary = installations.iter().filter(|installation| has_gpu && !installation.is_asan);
    let Some(rocminfo) = ordinary.map(|found| found.folder.join("bin/rocminfo")).find(|tool| tool.is_file()) else {
        return Check::ok(NAME, list);
    };
    match ask(&rocminfo, &[]).await {
        Ok(_) => Check::ok(NAME, format!("{list}\nrocminfo runs")),
        Err(said) => {
            let detail = format!(
                "{list}\n{} failed: {}",
                rocminfo.display(),
                said.lines().take(4).collect::<Vec<_>>().join("; ")
            );
            let remedy = super::debuggers::remedy_for_start(machine, &said);
            Check::fail(
                NAME,
                detail,
                remedy.unwrap_or("Fix the driver and the devices first, then install ROCm again.".into()),
            )
        }
    }
}

fn compiler(machine: &Machine) -> Check {
    match machine.tool(Vendor::Amd, "hipcc") {
        Some(path) => Check::ok("hipcc", path.display().to_string()),
        None => Check::warn("hipcc", "not found; the self-test needs it", install_compiler(machine)),
    }
}

pub fn install_compiler(machine: &Machine) -> String {
    install(machine, "amdrocm-core-sdk", "rocm-hip-sdk", "rocm-hip-sdk")
}

pub fn install_debugger(machine: &Machine) -> String {
    install(machine, "amdrocm-debugger", "rocm-gdb", "rocm-gdb")
}

fn release(installations: &[Installation]) -> Option<(u32, u32)> {
    installations.iter().find_map(Installation::release)
}

/// The package that fits the release that is installed.
fn install(machine: &Machine, package: &str, before_renaming: &str, on_arch: &str) -> String {
    let package = match release(&installations(machine)) {
        Some(release) if release < RENAMING_RELEASE => before_renaming.into(),
        Some((major, minor)) => format!("{package}{major}.{minor}"),
        None => package.into(),
    };
    Distribution::of(machine).install_from(Vendor::Amd, &package, Some(on_arch))
}
