//! Whether ROCm's device AddressSanitizer can run here.

use super::{Installation, release};
use crate::doctor::Check;
use crate::doctor::distribution::Distribution;
use crate::doctor::machine::{Machine, field, major_minor, variable};
use crate::sanitizer::{Environment, rocm_runtime_folder};
use crate::vendor::Vendor;
use std::path::PathBuf;

const NAME: &str = "device ASan";
/// Those that an instrumented ROCm is built for.
const TARGETS: [&str; 3] = ["gfx90a", "gfx942", "gfx950"];
/// ASan became an installation of its own, with a package for each GPU.
const OWN_INSTALLATION_RELEASE: (u32, u32) = (10, 0);
const FIRST_KERNEL: (u32, u32) = (5, 6);

pub fn checks(machine: &Machine, gpus: &[String], installations: &[Installation], is_needed: bool) -> Vec<Check> {
    let roots: Vec<_> = installations.iter().map(|installation| installation.folder.clone()).collect();
    let mut folders = Environment::new(Vec::new(), true).instrumented_rocm(&roots);
    let is_fit = |gpu: &&String| {
        // Older releases had instrumented libraries for other GPUs too.
        TARGETS.contains(&gpu.as_str())
            || folders.iter().any(|folder| folder.ends_with("lib/asan")) && gpu.starts_with("gfx9")
    };
    let Some(gpu) = gpus.iter().find(is_fit) else {
        let detail = format!("it needs one of these GPUs: {}", TARGETS.join(", "));
        return vec![match is_needed && !gpus.is_empty() {
            true => Check::fail(
                NAME,
                detail,
                "Run on such a GPU, or rebuild without -fsanitize=address and set `preciseMemory`.",
            ),
            false => Check::skip(NAME, detail),
        }];
    };
    let kernel = match kernel(machine) {
        Ok(kernel) => kernel,
        Err(lack) => {
            return vec![Check::fault(is_needed, NAME, lack, "Boot Linux 5.6 or later, built with CONFIG_HMM_MIRROR.")];
        }
    };
    if folders.is_empty() {
        let detail = format!("{gpu} can run it, but no instrumented ROCm was found");
        return vec![Check::fault(is_needed, NAME, detail, install(machine, gpu, installations))];
    }
    folders.extend(rocm_runtime_folder(&roots));
    vec![
        Check::ok(NAME, format!("{gpu}, an instrumented ROCm, and {kernel}")),
        xnack(is_needed),
        library_path(&folders, is_needed),
    ]
}

fn kernel(machine: &Machine) -> Result<String, String> {
    let Some(release) = machine.kernel_release() else { return Ok("a kernel of unknown version".into()) };
    if major_minor(&release).is_some_and(|version| version < FIRST_KERNEL) {
        return Err(format!("Linux {release} is too old for it"));
    }
    match machine.read(&format!("/boot/config-{release}")) {
        Some(config) if field(&config, "CONFIG_HMM_MIRROR") == Some("y") => Ok("a kernel with HMM".into()),
        Some(_) => Err(format!("Linux {release} was built without HMM")),
        None => Ok("a kernel that is new enough (/boot does not tell whether it has HMM)".into()),
    }
}

fn install(machine: &Machine, gpu: &str, installations: &[Installation]) -> String {
    let package = match release(installations).unwrap_or(OWN_INSTALLATION_RELEASE) {
        release if release < OWN_INSTALLATION_RELEASE => "rocm-ml-sdk-asan".into(),
        (major, minor) => format!("amdrocm-asan{major}.{minor}-{gpu}"),
    };
    let install = Distribution::of(machine).install_from(Vendor::Amd, &package, None);
    format!("{install} For a tarball, set ROCM_ASAN_PATH.")
}

fn xnack(is_needed: bool) -> Check {
    const NAME: &str = "HSA_XNACK";
    const REMEDY: &str = "Run `export HSA_XNACK=1`.";
    match variable(NAME).as_deref() {
        Some("1") => Check::ok(NAME, "1"),
        Some(other) => Check::fault(
            is_needed,
            NAME,
            format!("{other}, so ASan finds only host errors, and does not say so"),
            REMEDY,
        ),
        None => Check::warn(NAME, "not set. A launch sets it; in any other run ASan finds only host errors", REMEDY),
    }
}

fn library_path(folders: &[PathBuf], is_needed: bool) -> Check {
    const NAME: &str = "ASan libraries";
    let present = variable("LD_LIBRARY_PATH").unwrap_or_default();
    let present: Vec<_> = std::env::split_paths(&present).filter_map(|folder| folder.canonicalize().ok()).collect();
    let missing = folders.iter().filter(|folder| !folder.canonicalize().is_ok_and(|real| present.contains(&real)));
    match missing.map(|folder| folder.to_string_lossy()).collect::<Vec<_>>().join(":") {
        missing if missing.is_empty() => Check::ok(NAME, "LD_LIBRARY_PATH has them"),
        // They do not belong on every program's path.
        missing if !is_needed => Check::ok(NAME, format!("a launch gives an instrumented program {missing}")),
        missing => Check::warn(
            NAME,
            "LD_LIBRARY_PATH lacks some. A launch adds them; any other run needs them too",
            format!("Run the program with `LD_LIBRARY_PATH={missing}:$LD_LIBRARY_PATH`."),
        ),
    }
}
