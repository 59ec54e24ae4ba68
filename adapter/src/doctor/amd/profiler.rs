//! ROCprofiler-SDK, which does not get on with a debugger.

use super::Installation;
use crate::doctor::Check;

pub fn installed(installations: &[Installation]) -> Check {
    const NAME: &str = "ROCprofiler-SDK";
    let has_library = |installation: &&Installation| {
        let pattern = installation.folder.join("lib/librocprofiler-sdk.so*");
        !crate::launch::expand(&pattern.to_string_lossy()).is_empty()
    };
    let folders: Vec<_> =
        installations.iter().filter(has_library).map(|found| found.folder.to_string_lossy()).collect();
    if folders.is_empty() {
        Check::skip(NAME, "not installed")
    } else {
        Check::ok(NAME, format!("in {}", folders.join(", ")))
    }
}

/// `variable` reads the program's environment.
pub fn injected(variable: &dyn Fn(&str) -> Option<String>) -> Option<Check> {
    let injects = |name: &&str| {
        let value = variable(name).unwrap_or_default();
        let mut libraries =
            value.split([':', ' ']).filter_map(|path| path.rsplit('/').next()).filter(|file| !file.is_empty());
        libraries.any(|file| match *name {
            "LD_PRELOAD" => ["rocprof", "roctracer", "omnitrace"].iter().any(|profiler| file.contains(profiler)),
            _ => !file.contains("rocm-debug-agent"),
        })
    };
    let names: Vec<_> = ["ROCP_TOOL_LIBRARIES", "HSA_TOOLS_LIB", "LD_PRELOAD"].into_iter().filter(injects).collect();
    let detail = format!("{} injects a profiling tool, and PC sampling is refused under ROCgdb", names.join(" and "));
    (!names.is_empty())
        .then(|| Check::warn("profiler", detail, format!("Run `unset {}` before you debug.", names.join(" "))))
}
