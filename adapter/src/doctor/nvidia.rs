//! NVIDIA's GPUs, driver and CUDA toolkits.

use super::check::counted;
use super::devices;
use super::distribution::Distribution;
use super::machine::{Machine, ask, field, major_minor, read};
use super::{Check, Vendor};
use crate::vendor::nvidia::SANITIZER;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

/// The oldest driver for each major release of CUDA.
const FIRST_DRIVERS: [(u32, u32); 3] = [(11, 450), (12, 525), (13, 580)];

static DRIVER_VERSION: LazyLock<Regex> = regex!(r"NVRM version:.*?\s(\d+\.\d+[.\d]*)\s");
static NVCC_RELEASE: LazyLock<Regex> = regex!(r"release (\d+\.\d+)");

#[derive(Default)]
pub struct Gpus {
    names: Vec<String>,
    /// Such as `sm_90`. Only nvidia-smi tells.
    pub targets: Vec<String>,
    driver: Option<String>,
    /// What nvidia-smi said, if it failed.
    trouble: Option<String>,
}

impl Gpus {
    pub async fn find(machine: &Machine) -> Self {
        let version = machine.read("/proc/driver/nvidia/version").unwrap_or_default();
        let mut gpus =
            Self { driver: DRIVER_VERSION.captures(&version).map(|found| found[1].into()), ..Self::default() };
        if let Ok(tool) = which::which("nvidia-smi") {
            match ask(&tool, &["--query-gpu=driver_version,compute_cap,name", "--format=csv,noheader"]).await {
                Ok(rows) => {
                    for row in rows.lines() {
                        gpus.add(row);
                    }
                }
                Err(said) => gpus.trouble = Some(said.lines().take(3).collect::<Vec<_>>().join("; ")),
            }
        }
        if gpus.names.is_empty() {
            let model = |gpu: &Path| Some(field(&read(&gpu.join("information"))?, "Model")?.to_owned());
            gpus.names = machine.matching("/proc/driver/nvidia/gpus/*").iter().filter_map(|gpu| model(gpu)).collect();
        }
        gpus
    }

    fn add(&mut self, row: &str) {
        let [driver, capability, name] = row.splitn(3, ", ").collect::<Vec<_>>()[..] else { return };
        let target = major_minor(capability).map(|(major, minor)| format!("sm_{major}{minor}"));
        self.names.push(target.as_ref().map_or(name.into(), |target| format!("{name} ({target})")));
        self.targets.extend(target);
        self.driver = Some(driver.into());
    }
}

pub async fn checks(machine: &Machine, gpus: &Gpus) -> Vec<Check> {
    let has_tools = ["nvcc", SANITIZER].iter().any(|tool| machine.tool(Vendor::Nvidia, tool).is_some());
    if gpus.driver.is_none() && !has_tools && !machine.has_driver(Vendor::Nvidia) {
        let has_card = !machine.pci_devices(Vendor::Nvidia).is_empty();
        let detail = if has_card {
            "no CUDA compiler, and the GPU lacks NVIDIA's driver"
        } else {
            "no GPU and no CUDA compiler"
        };
        return vec![Check::skip("NVIDIA", detail)];
    }
    let mut checks = vec![gpu(machine, gpus)];
    // WSL reaches the GPU through Windows.
    checks.extend(
        (gpus.driver.is_some() && !machine.has("/dev/dxg"))
            .then(|| devices::check(machine, &Vendor::Nvidia.facts().nodes)),
    );
    checks.push(toolkits(machine, gpus.driver.as_deref()).await);
    checks.push(match machine.tool(Vendor::Nvidia, SANITIZER) {
        Some(path) => Check::ok(SANITIZER, path.display().to_string()),
        None => Check::warn(
            SANITIZER,
            "not found; `\"sanitizer\": \"memcheck\"` needs it",
            install(machine, "cuda-sanitizer"),
        ),
    });
    checks
}

fn gpu(machine: &Machine, gpus: &Gpus) -> Check {
    const NAME: &str = "NVIDIA GPU";
    let names = counted(gpus.names.clone());
    match (&gpus.driver, &gpus.trouble) {
        (Some(driver), Some(said)) if said.contains("version mismatch") => Check::fail(
            NAME,
            format!("driver {driver} is loaded, and its libraries are of another version: {said}"),
            "Reboot, to load the driver that was installed.",
        ),
        (Some(driver), Some(said)) => Check::warn(
            NAME,
            format!("{names}; driver {driver}; nvidia-smi failed: {said}"),
            "See what `sudo dmesg` says about NVRM.",
        ),
        (Some(driver), None) if names.is_empty() => Check::skip(NAME, format!("driver {driver} shows none")),
        (Some(driver), None) => Check::ok(NAME, format!("{names}; driver {driver}")),
        (None, _) if machine.has_driver(Vendor::Nvidia) => {
            Check::skip(NAME, "neither /proc nor nvidia-smi describes it")
        }
        (None, _) if machine.pci_devices(Vendor::Nvidia).is_empty() => {
            Check::skip(NAME, "none here; dumps and remote sessions need none")
        }
        (None, _) => Check::fail(NAME, "there is one, but NVIDIA's driver is not loaded", install_driver(machine)),
    }
}

async fn toolkits(machine: &Machine, driver: Option<&str>) -> Check {
    const NAME: &str = "nvcc";
    let (mut lines, mut releases) = (Vec::new(), Vec::new());
    for path in machine.tools(Vendor::Nvidia, NAME) {
        let release =
            ask(&path, &["--version"]).await.ok().and_then(|said| Some(NVCC_RELEASE.captures(&said)?[1].to_owned()));
        lines.push(format!(
            "{}: {}",
            path.display(),
            release.as_ref().map_or("does not run".into(), |release| format!("CUDA {release}"))
        ));
        releases.push(release.as_deref().and_then(major_minor));
    }
    let list = lines.join("\n");
    let Some(&Some((major, _))) = releases.first() else {
        let detail = if lines.is_empty() { "not found; the self-test needs it".into() } else { list };
        return Check::warn(NAME, detail, install(machine, "cuda-toolkit"));
    };
    let first = FIRST_DRIVERS.into_iter().find(|(release, _)| *release == major).map(|(_, first)| first);
    match (first, driver.and_then(major_minor)) {
        // Only a warning: a data-centre GPU can have forward-compatible libraries.
        (Some(first), Some((driver, _))) if driver < first => Check::warn(
            NAME,
            format!("{list}\nCUDA {major} needs driver {first} or later, and this is {driver}"),
            install_driver(machine),
        ),
        _ => Check::ok(NAME, list),
    }
}

fn install_driver(machine: &Machine) -> String {
    format!(
        "{} Then reboot.",
        Distribution::of(machine).install_from(Vendor::Nvidia, "cuda-drivers", Some("nvidia-open"))
    )
}

/// A part of the toolkit that is installed, or else a whole one, as parts have no package without a version.
pub fn install(machine: &Machine, part: &str) -> String {
    let release =
        |folder: &Path| major_minor(folder.canonicalize().ok()?.file_name()?.to_str()?.strip_prefix("cuda-")?);
    let release = machine.installations(Vendor::Nvidia).iter().find_map(|folder| release(folder));
    let package = release.map_or("cuda-toolkit".into(), |(major, minor)| format!("{part}-{major}-{minor}"));
    Distribution::of(machine).install_from(Vendor::Nvidia, &package, Some("cuda"))
}

pub fn install_without_root() -> String {
    format!(
        "Or run this, with micromamba, mamba or conda. It needs no root and no GPU, and gpusan-dap then finds it:\n\
         micromamba create -y -p ~/{} -c conda-forge cuda-gdb cuda-cuobjdump cuda-nvdisasm",
        Vendor::Nvidia.users_root()
    )
}
