//! Intel's GPUs and oneAPI.

use super::Check;
use super::devices;
use super::distribution::Distribution;
use super::machine::{Machine, read, tools_in, variable};
use crate::os::files::expand;
use crate::vendor::{Vendor, intel::ONEAPI_ROOT};
use std::path::{Path, PathBuf};

pub const UNPROVEN: &str = "the adapter's support for it has never run on Intel hardware";

pub fn checks(machine: &Machine) -> Vec<Check> {
    let facts = Vendor::Intel.facts();
    let roots = machine.folders(facts.root_variables, &[ONEAPI_ROOT]);
    let parts: Vec<_> =
        roots.iter().flat_map(|root| ["compiler/latest", "debugger/latest"].map(|part| root.join(part))).collect();
    let [compiler, debugger] =
        [facts.compiler, facts.debugger].map(|tool| tools_in(parts.clone(), tool).into_iter().next());
    // Most processors have an Intel GPU, so only the tools show that it is meant.
    if roots.is_empty() && compiler.is_none() && debugger.is_none() {
        return vec![Check::skip("Intel", "no oneAPI")];
    }
    let gpus = machine.pci_devices(Vendor::Intel);
    let install =
        |package| Distribution::of(machine).install_from(Vendor::Intel, package, Some("intel-oneapi-basekit"));
    let mut checks = vec![match compiler {
        Some(path) => Check::ok("oneAPI", path.display().to_string()),
        None => Check::warn(
            "oneAPI",
            "icpx was not found; device sanitizers need it",
            install("intel-oneapi-compiler-dpcpp-cpp"),
        ),
    }];
    checks.push(if gpus.is_empty() {
        Check::skip("Intel GPU", "none here")
    } else {
        devices::check(machine, &facts.nodes)
    });
    checks.extend(debugger.map(|debugger| server(&debugger)));
    checks.extend(driver_switch(&gpus));
    checks
}

pub fn install_debugger(machine: &Machine) -> String {
    Distribution::of(machine).install_from(Vendor::Intel, "intel-oneapi-dpcpp-debugger", Some("intel-oneapi-basekit"))
}

/// gdb-oneapi reaches the GPU through it.
fn server(debugger: &Path) -> Check {
    const NAME: &str = "gdbserver-ze";
    let named = variable("INTELGT_AUTO_ATTACH_GDBSERVER_PATH").map(|folder| Path::new(&folder).join(NAME));
    let beside = debugger.canonicalize().into_iter().chain([debugger.into()]).map(|path| path.with_file_name(NAME));
    match named.into_iter().chain(beside).chain(which::which(NAME)).find(|path| path.is_file()) {
        Some(path) => Check::ok(NAME, path.display().to_string()),
        None => Check::warn(
            NAME,
            "not found, so gdb-oneapi quits when a program first uses the GPU",
            "Source oneAPI's setvars.sh, or set INTELGT_AUTO_ATTACH_GDBSERVER_PATH to its folder.",
        ),
    }
}

fn driver_switch(gpus: &[PathBuf]) -> Option<Check> {
    const NAME: &str = "Intel debugging";
    let cards = |gpu: &PathBuf| expand(gpu.join("drm/card*"));
    let folders = gpus.iter().flat_map(|gpu| cards(gpu).into_iter().chain([gpu.clone()]));
    let switches =
        folders.flat_map(|folder| ["enable_eudebug", "prelim_enable_eu_debug"].map(|name| folder.join(name)));
    let switches: Vec<_> = switches.filter(|switch| switch.exists()).collect();
    Some(match switches.iter().find(|switch| read(switch).as_deref() == Some("0")) {
        _ if gpus.is_empty() => return None,
        _ if variable("INTELGT_AUTO_ATTACH_DISABLE").as_deref() == Some("1") => {
            Check::skip(NAME, "INTELGT_AUTO_ATTACH_DISABLE=1, so only host code is debugged")
        }
        Some(switch) => Check::warn(
            NAME,
            "the driver's debugging is off, so gdb-oneapi quits when a program first uses the GPU",
            format!("Run `echo 1 | sudo tee {}`, or set INTELGT_AUTO_ATTACH_DISABLE=1.", switch.display()),
        ),
        None if switches.is_empty() => Check::warn(
            NAME,
            "the driver has no switch for debugging, so kernels cannot be debugged",
            "Install a kernel driver that has EU debugging, such as Intel's intel-i915-dkms.",
        ),
        None => Check::ok(NAME, "on in the driver"),
    })
}
