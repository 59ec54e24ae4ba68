//! Huawei's Ascend NPUs and CANN. msSanitizer's reports are read; kernels are not debugged.

use super::machine::{Machine, tools_in};
use super::{Check, devices};
use crate::vendor::ascend::{NODES, ROOT_VARIABLES, ROOTS, SANITIZER, SANITIZER_PART};

pub fn checks(machine: &Machine) -> Vec<Check> {
    let toolkits = machine.folders(&ROOT_VARIABLES, &ROOTS);
    let folders = toolkits.iter().flat_map(|toolkit| [toolkit.clone(), toolkit.join(SANITIZER_PART)]).collect();
    let (sanitizer, has_npu) =
        (tools_in(folders, SANITIZER).into_iter().next(), !machine.matching("/dev/davinci*").is_empty());
    if toolkits.is_empty() && sanitizer.is_none() && !has_npu {
        return vec![Check::skip("Ascend", "no NPU and no CANN")];
    }
    let sanitizer = match sanitizer {
        Some(path) => Check::ok(SANITIZER, path.display().to_string()),
        None => Check::warn(SANITIZER, "not found", "Install the CANN toolkit, and source its set_env.sh."),
    };
    vec![if has_npu { devices::check(machine, &NODES) } else { Check::skip("Ascend NPU", "none here") }, sanitizer]
}
