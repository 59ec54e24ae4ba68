//! Huawei's Ascend NPUs and CANN. msSanitizer's reports are read; kernels are not debugged.

use super::Check;
use super::devices::Nodes;
use super::machine::{Machine, tools_in};

const NODES: Nodes = Nodes {
    name: "Ascend devices",
    patterns: &["/dev/davinci_manager", "/dev/davinci*"],
    container_option: "--device=/dev/davinci_manager --device=/dev/davinci0",
    creation: "Install the NPU's driver, and see what `npu-smi info` says.",
};

pub fn checks(machine: &Machine) -> Vec<Check> {
    let usual = ["/usr/local/Ascend/ascend-toolkit/latest", "/usr/local/Ascend/cann"];
    let toolkits = machine.folders(&["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"], &usual);
    let folders = toolkits.iter().flat_map(|toolkit| [toolkit.clone(), toolkit.join("tools/mssanitizer")]).collect();
    let (sanitizer, has_npu) =
        (tools_in(folders, "mssanitizer").into_iter().next(), !machine.matching("/dev/davinci*").is_empty());
    if toolkits.is_empty() && sanitizer.is_none() && !has_npu {
        return vec![Check::skip("Ascend", "no NPU and no CANN")];
    }
    let sanitizer = match sanitizer {
        Some(path) => Check::ok("mssanitizer", path.display().to_string()),
        None => Check::warn("mssanitizer", "not found", "Install the CANN toolkit, and source its set_env.sh."),
    };
    vec![if has_npu { NODES.check(machine) } else { Check::skip("Ascend NPU", "none here") }, sanitizer]
}
