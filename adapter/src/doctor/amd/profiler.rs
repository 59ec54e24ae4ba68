//! ROCprofiler-SDK, which does not get on with a debugger.

use super::Installation;
use crate::doctor::Check;
use crate::doctor::machine::variable;
use crate::os::files::expand;
use crate::vendor::amd::InjectedProfiler;

pub fn installed(installations: &[Installation]) -> Check {
    const NAME: &str = "ROCprofiler-SDK";
    let has_library = |installation: &&Installation| {
        let pattern = installation.folder.join("lib/librocprofiler-sdk.so*");
        !expand(pattern).is_empty()
    };
    let folders: Vec<_> =
        installations.iter().filter(has_library).map(|found| found.folder.to_string_lossy()).collect();
    if folders.is_empty() {
        Check::skip(NAME, "not installed")
    } else {
        Check::ok(NAME, format!("in {}", folders.join(", ")))
    }
}

pub fn injected() -> Option<Check> {
    let profiler = InjectedProfiler::find(variable)?;
    let remedy = format!("Run `unset {}` before you debug.", profiler.variables.join(" "));
    Some(Check::warn("profiler", profiler.to_string(), remedy))
}
