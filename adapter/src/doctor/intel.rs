//! Intel's GPUs and oneAPI. Their sanitizer's reports are read; their kernels are not debugged.

use super::Check;
use super::devices::Nodes;
use super::distribution::Distribution;
use super::machine::{Machine, read, tools_in, variable};
use std::path::PathBuf;

const PCI_VENDOR: &str = "0x8086";
const NODES: Nodes = Nodes {
    name: "Intel devices",
    patterns: &["/dev/dri/renderD*"],
    container_option: "--device=/dev/dri",
    creation: "Run `sudo modprobe xe`, or `i915` for an older GPU.",
};

pub fn checks(machine: &Machine) -> Vec<Check> {
    let roots = machine.folders(&["ONEAPI_ROOT"], &["/opt/intel/oneapi"]);
    let parts: Vec<_> =
        roots.iter().flat_map(|root| ["compiler/latest", "debugger/latest"].map(|part| root.join(part))).collect();
    let [compiler, debugger] = ["icpx", "gdb-oneapi"].map(|tool| tools_in(parts.clone(), tool).into_iter().next());
    // Most processors have an Intel GPU, so only the tools show that it is meant.
    if roots.is_empty() && compiler.is_none() && debugger.is_none() {
        return vec![Check::skip("Intel", "no oneAPI")];
    }
    let gpus = machine.pci_devices(PCI_VENDOR);
    let install = |package| Distribution::of(machine).install_from("Intel", package, Some("intel-oneapi-basekit"));
    let mut checks = vec![match compiler {
        Some(path) => Check::ok("oneAPI", path.display().to_string()),
        None => Check::warn(
            "oneAPI",
            "icpx was not found; device sanitizers need it",
            install("intel-oneapi-compiler-dpcpp-cpp"),
        ),
    }];
    checks.push(if gpus.is_empty() { Check::skip("Intel GPU", "none here") } else { NODES.check(machine) });
    checks.push(debugger.map_or(Check::skip("gdb-oneapi", "not found"), |path| describe_debugger(path, &gpus)));
    checks
}

fn describe_debugger(path: PathBuf, gpus: &[PathBuf]) -> Check {
    const NAME: &str = "gdb-oneapi";
    let found = format!("{}; the adapter shows host code with it, and no lanes", path.display());
    let cards = |gpu: &PathBuf| crate::launch::expand(&gpu.join("drm/card*").to_string_lossy());
    let folders = gpus.iter().flat_map(|gpu| cards(gpu).into_iter().chain([gpu.clone()]));
    let mut switches =
        folders.flat_map(|folder| ["enable_eudebug", "prelim_enable_eu_debug"].map(|name| folder.join(name)));
    match switches.find(|switch| read(switch).as_deref() == Some("0")) {
        Some(switch) if variable("INTELGT_AUTO_ATTACH_DISABLE").is_none() => Check::warn(
            NAME,
            format!("{found}\nthe driver's debugging is off, so it quits when a program first uses the GPU"),
            format!("Run `echo 1 | sudo tee {}`, or set INTELGT_AUTO_ATTACH_DISABLE=1.", switch.display()),
        ),
        _ => Check::ok(NAME, found),
    }
}
